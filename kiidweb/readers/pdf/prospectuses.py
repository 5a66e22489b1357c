"""A prospectus: one policy for each sub-fund of an umbrella, or for its only fund."""

import re
from collections import Counter
from itertools import pairwise

from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.dates import dates_in
from kiidweb.readers.pdf.facts import Fact, sfdr_article, stated_currency
from kiidweb.readers.pdf.headings import Heading, heading_named, heading_of
from kiidweb.readers.pdf.houses import looks_like_house, stated_house
from kiidweb.readers.pdf.indices import benchmark_in
from kiidweb.readers.pdf.isins import isins_in
from kiidweb.readers.pdf.kinds import is_prospectus_title
from kiidweb.readers.pdf.layout import Line, lines_of
from kiidweb.readers.pdf.pages import Page, page_with
from kiidweb.readers.pdf.prose import policy_text, vocabulary
from kiidweb.readers.pdf.results import POLICY_PAGES, DocumentType, Extract, NoPolicy
from kiidweb.readers.pdf.section import OBJECTIVES, without_heading
from kiidweb.readers.pdf.wordings import Wording, folded, letters, wordings

LINES_ABOVE = 40  # between a sub-fund's name and its objective

_NUMBERING = re.compile(
    r"^(?:(?i:supplement|appendix|annexe?|sub-fund|compartiment|teilfonds"
    r"|comparto) ?[\dIVX]* ?[:.–-]|\d+(?:\.\d+)*[.)]|\d+\.\d+)\s+"
)
_FUND_WORD = re.compile(
    r"(?i)\b(?:fund|fonds|fondo|etf|portfolio|bonds?|equity|equities|actions|aktien)\b"
)
# A heading made of these alone opens a chapter, not a sub-fund.
_CHAPTER_WORDS = frozenset(
    """
    the of and a to fund funds sub subfund company description descriptions general information
    details particulars specific current supplement appendix schedule part section introduction
    overview summary features key investment investments share shares class classes benchmark index
    risk risks factors fees expenses management manager definitions prospectus terms profile
    le la les de des du et fonds compartiment compartiments caracteristiques generales annexe
    dispositions particulieres der die das und teilfonds besonderer allgemeiner teil anhang
    """.split()
)


def read_prospectus(pages: list[Page]) -> list[Extract]:
    sample = pages[len(pages) // 4 :][:3]
    language = language_of(" ".join(page.prose for page in sample))
    wording = wordings().get(language, wordings()["en"])
    common = _about_umbrella(pages, wording)
    lines = _lines_around_objectives(pages)
    objectives = [index for index, line in enumerate(lines) if heading_of(line) in OBJECTIVES]
    if titles := _titles(lines, objectives):
        found = _sub_funds(lines, titles, pages, common, wording)
    else:
        name = _name_on_cover(pages[0])
        found = [_extract(name, lines[at:], None, pages, common, wording) for at in objectives[:1]]
    if not any(extract.policy for extract in found):
        partial = Extract(document_type=DocumentType.PROSPECTUS, language=wording.language)
        raise NoPolicy("This prospectus has no heading about an investment objective.", partial)
    return found


def _sub_funds(
    lines: list[Line],
    titles: list[int],
    pages: list[Page],
    common: dict[str, Fact],
    wording: Wording,
) -> list[Extract]:
    extracts: dict[str, Extract] = {}
    for start, stop in pairwise([*titles, len(lines)]):
        name = _NUMBERING.sub("", lines[start].text).rstrip("* ")
        found = _extract(name, lines[start + 1 : stop], lines[start], pages, common, wording)
        # A summary may name a sub-fund before its own chapter does.
        if len(found.policy) > len(extracts.get(name, Extract()).policy):
            extracts[name] = found
    return list(extracts.values())


def _about_umbrella(pages: list[Page], wording: Wording) -> dict[str, Fact]:
    found = {}
    dates = [Fact(d, page.number) for page in pages[:1] for _, d in dates_in(page.folded, wording)]
    cue = wording.pattern(r"\b(?:<<dated>>|prospe\w+)\W{0,3}(?:\w+ ){0,2}$")
    cued = [d for at, d in dates_in(pages[0].folded, wording) if cue.search(pages[0].folded[:at])]
    if len(set(cued or [fact.value for fact in dates])) == 1:
        found["date"] = Fact((cued or [dates[0].value])[0], pages[0].number)
    for page in pages[:100]:
        if house := stated_house(page.prose, wording):
            return found | {"house": Fact(house, page.number)}
    return found


def _lines_around_objectives(pages: list[Page]) -> list[Line]:
    """Only the pages near an objective are laid out."""
    wanted: set[int] = set()
    for index, page in enumerate(pages):
        openings = (line.partition(":")[0].strip() for line in page.text.splitlines())
        if any(len(text) < 60 and heading_named(text) in OBJECTIVES for text in openings):
            wanted.update(range(max(0, index - 1), min(len(pages), index + POLICY_PAGES)))
    lines = []
    for index in sorted(wanted):
        neighbours = [
            page for page in pages[max(0, index - 2) : index + 1] if page is not pages[index]
        ]
        lines += lines_of(pages[index], neighbours or pages[1:2], drop_lone_top=False)
        for page in (*neighbours, pages[index]):
            page.release()
    return lines


def _titles(lines: list[Line], objectives: list[int]) -> list[int]:
    """The lines that name sub-funds: above an objective, and all in one style."""
    sizes = Counter((line.font, line.size) for line in lines)
    body = max(sizes, key=sizes.__getitem__, default=("", 0.0))
    found = []
    for previous, objective in pairwise([-1, *objectives]):
        above = range(max(previous + 1, objective - LINES_ABOVE), objective)
        named = [
            index
            for index in above
            if _may_be_title(lines[index], body)
            and (
                index == objective - 1
                or lines[index].size > lines[objective].size + 0.5
                or _FUND_WORD.search(lines[index].text)
            )
        ]
        if named:
            found.append(max(named, key=lambda index: (lines[index].size, index)))
    styles = Counter((lines[index].font, lines[index].size) for index in found)
    style = max(styles, key=styles.__getitem__, default=None)
    titles = [index for index in found if (lines[index].font, lines[index].size) == style]
    is_umbrella = len({lines[index].text for index in titles}) > 1
    return titles if is_umbrella or any(_FUND_WORD.search(lines[i].text) for i in titles) else []


def _may_be_title(line: Line, body: tuple[str, float]) -> bool:
    text = _NUMBERING.sub("", line.text)
    words = re.findall(r"[^\W\d]+", text)
    return (
        (line.font != body[0] or line.size > body[1])
        and 1 < len(words) <= 16
        and sum(word.islower() for word in words) <= len(words) / 3
        and not re.search(r"[.:,;]$|\t|\.{4}", text)
        and not heading_of(line)
        and not _CHAPTER_WORDS.issuperset(map(folded, words))
    )


def _name_on_cover(cover: Page) -> str:
    pieces = [
        piece
        for piece in cover.pieces
        if len(letters(piece.text)) > 3
        and not is_prospectus_title(piece.text)
        and not looks_like_house(piece.text)
    ]
    largest = [piece for piece in pieces if piece.size == max(each.size for each in pieces)]
    return " ".join(piece.text for piece in largest) if len(largest) <= 2 else ""


def _extract(
    name: str,
    lines: list[Line],
    title: Line | None,
    pages: list[Page],
    common: dict[str, Fact],
    wording: Wording,
) -> Extract:
    """`lines` are those under the sub-fund's `title`, or from a lone fund's objective on."""
    start = next(index for index, line in enumerate(lines) if heading_of(line) in OBJECTIVES)
    first = lines[start].page
    own = [line for line in lines if line.page < first + POLICY_PAGES]
    stop = next(
        (i for i in range(start + 1, len(own)) if _ends_policy(own[i], own[start], title)), None
    )
    own_pages = pages[first - 1 : own[-1].page]
    words = vocabulary(" ".join(page.text for page in own_pages))
    policy = policy_text(without_heading(own[start:stop]), words, wording)
    around = [line.text for line in own[:start] + own[stop or len(own) :]]
    isins = isins_in("\n".join(around if title else [page.text for page in pages[:3]]))
    texts = [
        (folded(" ".join(x.text for x in own[:stop] if x.page == p.number)), p.number)
        for p in own_pages
    ]
    base_currency = wording.pattern(
        r"\b<<currency>>(?: ?:| of [^.]{3,70}? is| is| est| ist) (?:the |l')?"
    )
    benchmark = benchmark_in(policy, name, wording)
    stated = {
        "sfdr": sfdr_article(texts, wording),
        "currency": stated_currency(texts, base_currency),
        "benchmark": Fact(benchmark, page_with(benchmark, own_pages)) if benchmark else None,
        "name": Fact(name, title.page if title else 1) if name else None,
        "isins": Fact(tuple(isins), page_with(isins[0], own_pages)) if isins else None,
    }
    facts = common | {field: fact for field, fact in stated.items() if fact}
    return Extract(
        language=wording.language,
        page=first,
        policy=policy,
        document_type=DocumentType.PROSPECTUS,
        pages={field: fact.page for field, fact in facts.items()},
        ocr_pages=tuple(page.number for page in own_pages if page.is_recognised),
        doubts=() if name else ("No fund's name was found.",),
        **{field: fact.value for field, fact in facts.items()},
    )


def _ends_policy(line: Line, objective: Line, title: Line | None) -> bool:
    """A heading about something else, or one that outranks the objective's, ends it."""
    heading = heading_of(line)
    if heading in OBJECTIVES:
        return False
    is_short = len(line.text) < 70 and not line.text.endswith((".", ","))
    is_chapter = line.size > objective.size + 0.5 or (
        line.font == (title or objective).font
        and line.text.isupper()
        and not objective.text.isupper()
    )
    is_other = line.font == objective.font and re.match(
        r"(?:\d\S* )?(?:risk|risq|risiko|fees|frais|gebuhr|charges|share class|dealing"
        r"|dividend|distribution)",
        folded(line.text),
    )
    return heading in (Heading.INVESTOR, Heading.RISK) or (
        is_short and bool(is_chapter or is_other)
    )
