"""Turn a table's rows into records of share classes, or rejections that say why not."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from operator import itemgetter
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.lifecycle import Lifecycle
from kiidweb.core.spelling import clean_name
from kiidweb.readers.language import language_code
from kiidweb.readers.sheets import export_columns, limits
from kiidweb.readers.sheets.blanks import is_error, is_no_id, is_no_text
from kiidweb.readers.sheets.cleaning import one_line, repair_text
from kiidweb.readers.sheets.headings import EET_ID
from kiidweb.readers.sheets.identifiers import valid_isin
from kiidweb.readers.sheets.mapping import Mapping, check_mapping, is_export, is_view
from kiidweb.readers.sheets.statuses import lifecycle_reader
from kiidweb.readers.sheets.table import Rejection, SheetRow, Table, place_of

LONGEST_ID = 200
LONGEST_NAME = 300
UNSTATED_SOURCE = "not stated"
RULE_SOURCE = "rule"
SPLITS = {
    "": "",
    **dict.fromkeys(["train", "training", "validation", "valid", "val", "dev"], "train"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
EXPORT = "export"
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d\d+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class LabelCell(NamedTuple):
    """A class by name, or None where the text does not say, with who decided so and when."""

    name: str | None
    source: str = "import"
    at: str = ""
    is_attested: bool = False  # the file says that neither a model nor a rule decided it


class AboutPdf(NamedTuple):
    type: str
    date: str
    isins: str
    recognised: bool


@dataclass(slots=True)
class Record:
    """What one source says about one share class. A blank says nothing, and clears nothing."""

    id: str
    name: str = ""
    house: str = ""
    texts: dict[str, str] = field(default_factory=dict)  # by kind of document
    labels: dict[str, LabelCell] = field(default_factory=dict)  # by heading
    attributes: dict[str, str] = field(default_factory=dict)  # by heading
    isin: str = ""  # only ever a valid one
    language: str = ""
    stated_fold: str = ""
    lifecycle: Lifecycle | None = None
    fund_key: str = ""  # In an export, equal for the rows of one fund.
    fund_name: str = ""  # In an export, the name of that fund.
    source: str = ""  # Equal for each month's file from the same sender.
    file: str = ""
    row: int = 0
    original: str = ""  # the stored file that the texts were taken from
    page: int | None = None
    about_pdf: AboutPdf | None = None
    pages: dict[str, int] | None = None  # of the attributes, by heading
    sentences: dict[str, str] | None = None  # that state the attributes, by heading
    doubtful_id: bool = False  # The id is in an ISIN column, but is not a valid ISIN.
    is_of_view: bool = False  # The row describes the share class's whole fund.
    is_annotation: bool = False  # other records may hold other annotators' answers
    names_only_blanks: bool = False  # Its name and house are used only where ours are blank.

    @property
    def place(self) -> str:
        return place_of(self.file, self.row)

    def rejected(self, reason: str) -> Rejection:
        return Rejection(self.row, reason, self.file)


def read_records(
    table: Table, mapping: Mapping, file: str = "", source: str = ""
) -> tuple[list[Record], list[Rejection]]:
    check_mapping(table, mapping)
    read = _row_reader(table, mapping, file, source)
    records = []
    rejections = [Rejection(broken.row, broken.reason, file) for broken in table.rejections]
    for row in table.rows:
        try:
            records.append(read(row))
        except Refused as refusal:
            rejections.append(Rejection(row.number, str(refusal), file))
    return records, rejections


def text_record(stem: str, content: str, kind: str, file: str) -> Record:
    """Return the record for a text file. Its content is the text, and its name is the fund's id."""
    code = _join_id([_id_part(stem)], "")
    if not (text := _words(content.removeprefix("\ufeff").replace("\r\n", "\n").strip())):
        raise Refused("The file holds no text.")
    return Record(code, texts={kind: text}, isin=valid_isin(code), source="text files", file=file)


def _row_reader(
    table: Table, mapping: Mapping, file: str, source: str
) -> Callable[[SheetRow], Record]:
    places = {heading: index for index, heading in enumerate(table.header)}

    def at(heading: str | None) -> int:
        """Return a column's index. A missing column gets -1, the blank cell added to each row."""
        return places.get(heading or "", -1)

    # Share classes repeat their cells, so each distinct cell is cleaned and stored only once.
    exported, of_view = is_export(table), is_view(table)
    words, kept, fold = cache(_words), cache(_as_written), cache(_fold)
    answer = cache(partial(_answer, of_export=exported, of_annotator=table.has_annotations))
    short, language = cache(_name), cache(language_code)
    ids = [at(heading) for heading in mapping.ids or ()]
    kinds = {"excerpt": mapping.excerpt, mapping.text_kind: mapping.text}
    texts = [(kind, at(heading)) for kind, heading in kinds.items() if heading]
    headings = mapping.labels or []
    beside = ((own, table.find(f"{own}_source"), f"{own}_at") for own in headings)
    label_cells = itemgetter(*(at(heading) for three in beside for heading in three), -1, -1)

    @cache
    def labels(cells: tuple[str, ...]) -> dict[str, LabelCell]:
        """Rows with the same labels share one dict."""
        answers = map(answer, cells[::3], cells[1::3], cells[2::3])
        return {label: given for label, given in zip(headings, answers, strict=False) if given}

    attributes = [(own.removesuffix(export_columns.TAKEN), at(own)) for own in mapping.keep or ()]
    name, house, isin = at(mapping.name), at(mapping.company), at(mapping.isin)
    split, stated_language = at(mapping.split), at(mapping.language)
    source = EXPORT if exported or of_view else source
    is_eet = bool(table.find(EET_ID))
    fund_key = at(export_columns.FUND_KEY if exported else None)
    fund_name = at(export_columns.FUND_NAME if exported else None)

    status, closed_on, successor = map(at, (mapping.status, mapping.closed_on, mapping.successor))
    lifecycle = cache(
        lifecycle_reader(table.column(mapping.closed_on) if mapping.closed_on else ())
    )

    def read(row: SheetRow) -> Record:
        cells = [*row.cells, ""]
        stated_isin = valid_isin(cells[isin]) if cells[isin] else ""
        code = _join_id([_id_part(cells[index]) for index in ids], stated_isin)
        return Record(
            id=code,
            name=short(cells[name], "name"),
            house=short(cells[house], "house"),
            texts={kind: text for kind, index in texts if (text := words(cells[index]))},
            labels=labels(label_cells(cells)),
            attributes={own: text for own, index in attributes if (text := kept(cells[index]))},
            isin=stated_isin or valid_isin(code),
            language=language(cells[stated_language]),
            stated_fold=fold(cells[split]),
            lifecycle=lifecycle(
                cells[status], cells[closed_on], short(cells[successor], "successor")
            ),
            fund_key=cells[fund_key],
            fund_name=short(cells[fund_name], "fund's name"),
            source=source,
            file=file,
            row=row.number,
            doubtful_id=ids == [isin] and not stated_isin,
            is_of_view=of_view,
            is_annotation=table.has_annotations,
            names_only_blanks=is_eet,
        )

    return read


def _as_written(cell: str) -> str:
    if len(cell) > limits.CELL_CHARACTERS:
        raise Refused(f"A cell is past the limit of {limits.CELL_CHARACTERS:,} characters.")
    if is_error(cell):
        return ""
    return cell if cell.isprintable() else _UNSTORABLE.sub("", cell)


def _text(cell: str) -> str:
    return repair_text(_as_written(cell))


def _words(cell: str) -> str:
    return "" if is_no_text(text := _text(cell)) else text


def _name(cell: str, what: str) -> str:
    return _short(_words(cell), what, LONGEST_NAME)


def _short(text: str, what: str, longest: int) -> str:
    if len(text) > longest:
        raise Refused(f"The {what} is longer than {longest} characters. Are the columns shifted?")
    return one_line(text)


def _id_part(cell: str) -> str:
    if _ROUNDED_NUMBER.fullmatch(cell):
        raise Refused(
            f"A spreadsheet has rounded the id to {cell}. "
            "Format the column as text, and enter it again."
        )
    return one_line(_text(cell))


def _join_id(parts: list[str], isin: str) -> str:
    if all(map(is_no_id, parts)):
        if isin:
            return isin
        said = " ".join(filter(None, parts))
        raise Refused(
            f"“{said}” is a placeholder, not an id. Enter the real id."
            if said
            else "The id is blank."
        )
    if len(parts) > 1:
        parts = [re.sub(r"[\\|]", r"\\\g<0>", part) for part in parts]
    return _short("|".join(parts), "id", LONGEST_ID)


def _fold(cell: str) -> str:
    if (side := _text(cell).casefold()) not in SPLITS:
        raise Refused(f"The split is “{cell[:40]}”. Write train or test, or leave it blank.")
    return SPLITS[side]


def _answer(
    cell: str, stated: str, at: str, *, of_export: bool, of_annotator: bool
) -> LabelCell | None:
    """Return the label in a cell, or None if it is blank.

    Any file may say that a model or a rule decided, but only a full export is trusted to say that a
    person did.
    """
    name, stated = _text(cell), stated.casefold()
    if stated in ("model", RULE_SOURCE):
        source = stated
    else:
        source = "person" if of_export and stated in ("person", UNSTATED_SOURCE) else "import"
    if not name:
        return LabelCell(None, source, at) if stated == UNSTATED_SOURCE else None
    is_attested = stated in ("person", "import") or (of_annotator and source == "import")
    return LabelCell(clean_name(name), source, at, is_attested)
