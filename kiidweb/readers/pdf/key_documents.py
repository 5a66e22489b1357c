"""What one KID or KIID says."""

from dataclasses import replace

from kiidweb.readers.pdf.facts import Fact, facts_of
from kiidweb.readers.pdf.headings import Heading, heading_of
from kiidweb.readers.pdf.houses import stated_house
from kiidweb.readers.pdf.identity import identity_of
from kiidweb.readers.pdf.indices import benchmark_in
from kiidweb.readers.pdf.isins import isins_in
from kiidweb.readers.pdf.kinds import KeyDocument
from kiidweb.readers.pdf.layout import Line, lines_of
from kiidweb.readers.pdf.pages import Page, page_with
from kiidweb.readers.pdf.prose import policy_text, vocabulary
from kiidweb.readers.pdf.results import DocumentType, Extract, NoPolicy
from kiidweb.readers.pdf.section import Sections, sections

SHORTEST_POLICY = 15  # words
LONGEST_HEADER = 40  # lines, where no heading ends it


def read_key_document(document: KeyDocument) -> Extract:
    pages, wording = document
    lines = lines_of(pages[0], pages[1:2], keep_top=True)
    try:
        header, policy = _sections(lines, pages)
    except NoPolicy as refusal:
        raise NoPolicy(str(refusal), _extract(document, _likely_header(lines), "")) from refusal
    words = vocabulary(" ".join(page.text for page in pages)) if _has_hyphens(policy) else set()
    found = _extract(document, header, policy_text(policy, words, wording))
    if not found.policy:
        raise NoPolicy("The objectives in this PDF are empty.", found)
    return replace(found, page=policy[0].page, doubts=_doubts(found))


def _sections(lines: list[Line], pages: list[Page]) -> Sections:
    """The next page is laid out only if the policy runs onto it."""
    for page in pages[1:3]:
        try:
            return sections(lines)
        except NoPolicy:
            lines = lines + lines_of(page, pages[:1])
    return sections(lines)


def _likely_header(lines: list[Line]) -> list[Line]:
    ends = (Heading.WHAT_IS_IT, Heading.POLICY, Heading.PARTICULARS, Heading.RISK)
    return lines[: next((i for i, x in enumerate(lines) if heading_of(x) in ends), LONGEST_HEADER)]


def _has_hyphens(lines: list[Line]) -> bool:
    return any(line.text.endswith("-") for line in lines)


def _extract(document: KeyDocument, header: list[Line], policy: str) -> Extract:
    pages, wording, kind = *document, document.type
    name, house, told = identity_of(header, wording)
    house = house or stated_house(" ".join(page.prose for page in pages), wording)
    isins = _own_isins(pages, header, policy, kind)
    facts = facts_of(pages, told, kind, wording)
    if benchmark := benchmark_in(policy, name, wording):
        facts["benchmark"] = Fact(benchmark, page_with(benchmark, pages))
    printed = {"name": name, "house": house, "isins": isins[0] if isins else ""}
    return Extract(
        name=name,
        house=house,
        isins=isins,
        language=wording.language,
        page=pages[0].number,
        policy=policy,
        document_type=kind,
        pages={field: page_with(value, pages) for field, value in printed.items() if value}
        | {field: fact.page for field, fact in facts.items()},
        ocr_pages=tuple(page.number for page in pages if page.is_recognised),
        **{field: fact.value for field, fact in facts.items()},
    )


def _own_isins(
    pages: list[Page], header: list[Line], policy: str, kind: DocumentType
) -> tuple[str, ...]:
    """Those of the product section. One printed further down may be another product's."""
    recognised = pages[0].is_recognised

    def among(texts: list[str]) -> list[str]:
        return isins_in("\n".join(texts), recognised=recognised)

    own = among([line.text for line in header])
    if not own:
        first = pages[0]
        own = among([p.text for p in first.pieces if not 0.08 < p.baseline / first.height < 0.94])
    if kind is DocumentType.KIID:
        # A KIID may stand for other share classes, and lists them under its practical information.
        cited = among([policy])
        own += [code for code in among([page.text for page in pages]) if code not in cited]
    return tuple(dict.fromkeys(own))


def _doubts(found: Extract) -> tuple[str, ...]:
    doubts = {
        "No fund's name was found.": not found.name,
        "No house was found.": not found.house,
        "No ISIN was found.": not found.isins,
        "The policy is very short.": len(found.policy.split()) < SHORTEST_POLICY,
    }
    return tuple(doubt for doubt, holds in doubts.items() if holds)
