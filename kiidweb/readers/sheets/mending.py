"""Undo what scraping and re-saving did to a text, and leave its wording alone."""

import re
import unicodedata

# Most cells are plain, and ftfy takes fifty times as long as this to find that out. An accent or a
# quote that stands alone is sound too, since a broken one takes two characters or more.
_ODD = re.compile(r"[^\t\n -~]+")
_SOUND = frozenset("àáäåæçèéêëìíîïñòóôöøùúûüßÀÁÄÇÈÉÖÜ‘’“”–—•€£®©™°")
_ENTITY = re.compile(r"&#?\w+;")
_ODD_SPACES = re.compile("[\u00a0\u2007\u202f]")
_INVISIBLE = re.compile("[\u00ad\u200b]")
_TYPOGRAPHY = re.compile("[\u2010-\u2015\u2018-\u201f]")
_PLAIN = dict.fromkeys("\u2018\u2019\u201a\u201b", "'") | dict.fromkeys("“”„‟", '"')


def mend(text: str) -> str:
    """Repair broken accents, HTML entities and stray control characters. Safe to repeat."""
    while _is_suspect(text):
        import ftfy  # Takes a while, and every command loads this module.

        repaired = ftfy.fix_text(
            text, unescape_html=True, uncurl_quotes=False, fix_character_width=False
        )
        text = _INVISIBLE.sub("", _ODD_SPACES.sub(" ", repaired))
        if text == repaired:
            break
    return text.strip()


def _is_suspect(text: str) -> bool:
    if "&" in text and _ENTITY.search(text):
        return True
    return not (text.isascii() and text.isprintable()) and not _SOUND.issuperset(_ODD.findall(text))


def trim(cell: str) -> str:
    """Strip plain blanks alone: a final no-break space may be half of a broken "à"."""
    return "" if cell.isspace() else cell.strip(" \t\r\n")


def one_line(text: str) -> str:
    is_tidy = "  " not in text and text.isprintable()
    return text.strip() if is_tidy else " ".join(text.split())


def wording(text: str) -> str:
    """What two texts share when they differ only in spacing or in the kind of quote or dash."""
    if not text.isascii():
        text = _TYPOGRAPHY.sub(lambda mark: _PLAIN.get(mark[0], "-"), text)
    return one_line(text)


def heading_key(heading: str) -> str:
    """What `Fund ID`, `fund_id` and `FundId` share."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading).casefold()))
    return letters or heading
