"""Reading UCITS KIIDs and PRIIPs KIDs. Plain Python: no Django.

A file becomes `pieces` of placed text, which `layout` puts in reading order. `section` picks the
objectives by the regulations' `headings`, `prose` mends them, and `identity` reads the name, house
and ISINs. `extract` does all that for one PDF, and `batch` for many files and zips.
"""
