"""The top of a KID or KIID, which identifies the product, as paragraphs."""

from dataclasses import replace
from typing import NamedTuple

from kiidweb.readers.pdf.headings import Heading, has_statement, heading_named, split_heading
from kiidweb.readers.pdf.layout import Line
from kiidweb.readers.pdf.prose import paragraphs
from kiidweb.readers.pdf.wordings import Wording, folded

# What may stand between a label and its value: a remark in brackets, then a colon or a rule.
AFTER_COLON = r"(?: \([^)]{0,90}\))?(?: ?:[ \t\n]*| [|i] )"
AFTER_LABEL = rf"(?:{AFTER_COLON}| ?\t)"
LABEL = r"(?:<<name>>|<<manufacturer>>|<<manager>>|<<currency>>|<<isin>>|<<website>>)"
DEFINITION = r""" ?\((?:<<hereafter>>[ ,:]*)?(?:<<determiner>> ?)?["“„«]? ?(?:<<determiner>> ?)?"""
"""What opens the definition of a term, as in `(the "Fund")`."""


class HeaderBlock(NamedTuple):
    text: str
    size: float
    font: str
    is_statement: bool
    follows_product: bool
    """Whether it is the first under the heading "Product"."""


def text_of(passages: list[HeaderBlock]) -> str:
    """A paragraph on each line, without the statement that the regulations prescribe."""
    return "\n".join(passage.text for passage in passages if not passage.is_statement)


def passages_of(header: list[Line], wording: Wording) -> list[HeaderBlock]:
    is_sub_fund = wording.pattern("<<sub_fund>>")

    def opens(line: Line) -> bool:
        labelled = wording.pattern(LABEL + AFTER_LABEL).match(folded(line.text))
        return bool(labelled or heading_named(line.text) or is_sub_fund.match(folded(line.text)))

    passages, follows_product = [], False
    for lines in paragraphs(
        _read_across(header, wording), opens, lambda line: bool(heading_named(line.text))
    ):
        heading, run_in = split_heading(lines[0])
        first = run_in if heading in (Heading.TITLE, Heading.PREAMBLE) else lines[0].text
        text = " ".join([first, *(line.text for line in lines[1:])]).strip()
        follows_product |= heading is Heading.PREAMBLE
        if text and not heading_named(text):
            is_statement = has_statement(text)
            passages.append(
                HeaderBlock(text, lines[0].size, lines[0].font, is_statement, follows_product)
            )
            follows_product = False
    return passages


def _read_across(header: list[Line], wording: Wording) -> list[Line]:
    """A form's labels and values may have been taken for two columns. Put each pair on one line."""
    is_label = wording.pattern(rf"{LABEL}$|<<dated>>\b\D*$|.*:$").match
    labels = [line for line in header if len(line.text) < 60 and is_label(folded(line.text))]
    label_of: dict[Line, Line] = {}
    for label in labels:
        beside = [
            line
            for line in header[header.index(label) + 1 :]
            if line.left > label.right and abs(line.baseline - label.baseline) < 0.7 * label.size
        ]
        if beside and (value := min(beside, key=lambda line: line.left)) not in labels:
            label_of.setdefault(value, label)
    return [
        replace(line, text=f"{label_of[line].text}\t{line.text}", lead=label_of[line].text)
        if line in label_of
        else line
        for line in header
        if line not in label_of.values()
    ]
