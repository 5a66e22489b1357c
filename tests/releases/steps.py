"""Making and reading releases as the command's user does."""

import csv
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from django.core.management import call_command
from stdnum import isin

from kiidweb.corpus.models import Fund

HEADER = "fund_id,isin,name,company,policy,asset,size"
NO_CLASSES = ("fund_id", "isin", "name", "company", "status", "closed_on", "successor")
LIVE = {"status": "live", "closed_on": "", "successor": ""}
NO_TRAINING = ["runs.refresh", "runs.definitions.suggest", "review.rebuild"]


def isin_of(number):
    return isin.from_natid("LU", str(number))


def row(number, asset, size=""):
    policy = f"The fund number {number} invests as its manager sees fit."
    return f"F{number},{isin_of(number)},Fund {number},House {number},{policy},{asset},{size}"


def fund(number):
    return Fund.every.get(share_classes__code=f"F{number}")


def release(*arguments):
    printed = io.StringIO()
    call_command("release", *map(str, arguments), "--json", stdout=printed, stderr=io.StringIO())
    return json.loads(printed.getvalue())


def command(*arguments):
    """What any command prints."""
    printed = io.StringIO()
    call_command(*map(str, arguments), stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def set_client(name, numbers, *flags):
    """A client that holds the funds with these numbers."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "holdings.txt").write_text("\n".join(map(isin_of, numbers)))
        command("client", "set", name, "--isins", path, *flags)


def written(*arguments, form="csv"):
    """The bytes of the file that goes where `...` stands."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"file.{form}"
        release(*(path if argument is ... else argument for argument in arguments))
        return path.read_bytes()


def rows_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def file_of(name, *flags):
    return {row["fund_id"]: row for row in rows_in(written("export", name, ..., *flags))}


def changes(old, new):
    """By id and taxonomy. They are checked to be just the cells in which the two files differ."""
    found = rows_in(written("diff", old, new, "--output", ...))
    before, after = file_of(old), file_of(new)
    differing = set()
    for code in before | after:
        was, now = before.get(code, {}), after.get(code, {})
        headings = (was | now).keys() - (() if was and now else NO_CLASSES)
        cells = {(code, h, was.get(h, ""), now.get(h, "")) for h in headings}
        cells = {cell for cell in cells if cell[2] != cell[3]}
        differing |= cells or (set() if was and now else {(code, "", "", "")})
    listed = [(c["fund_id"], c["taxonomy"], c["before"], c["after"]) for c in found]
    assert sorted(listed) == sorted(differing)
    return {(change["fund_id"], change["taxonomy"]): change for change in found}


def causes(old, new):
    return {cell: change["cause"] for cell, change in changes(old, new).items()}


def text_in(content):
    pages = pypdfium2.PdfDocument(content)
    return " ".join(" ".join(page.get_textpage().get_text_range().split()) for page in pages)


def why(name, code):
    return text_in(written("why", name, code, "--output", ..., form="pdf"))
