"""A prospectus: one policy for each sub-fund of an umbrella, or for its only fund."""

import re
from collections import Counter
from itertools import pairwise

from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.candidates import chosen
from kiidweb.readers.pdf.companies import looks_like_house
from kiidweb.readers.pdf.currencies import stated_currency
from kiidweb.readers.pdf.dates import dates_in
from kiidweb.readers.pdf.headings import Heading, heading_named, heading_of
from kiidweb.readers.pdf.houses import houses_in_prose
from kiidweb.readers.pdf.isins import isins_in
from kiidweb.readers.pdf.kinds import is_prospectus_title
from kiidweb.readers.pdf.layout import Line, lines_of
from kiidweb.readers.pdf.names import branded
from kiidweb.readers.pdf.pages import Page, page_with
from kiidweb.readers.pdf.policy_facts import policy_facts
from kiidweb.readers.pdf.prose import prose_of, vocabulary
from kiidweb.readers.pdf.results import POLICY_PAGES, DocumentType, Extract, NoPolicy
from kiidweb.readers.pdf.section import OBJECTIVES, without_heading
from kiidweb.readers.pdf.sentences import Fact
from kiidweb.readers.pdf.sfdr import sfdr_article
from kiidweb.readers.pdf.wordings import Wording, any_language, folded, letters, wording_of

LINES_ABOVE = 40  # between a sub-fund's name and its objective

_NUMBERING = r"(?:<<chapter>> ?[\divx]* ?[:.–-]|\d+(?:\.\d+)*[.)]|\d+\.\d+)\s+"


def read_prospectus(pages: list[Page]) -> list[Extract]:
    sample = pages[len(pages) // 4 :][:3]
    wording = wording_of(language_of(" ".join(page.prose for page in sample)))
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
    umbrella, house = _umbrella_on_cover(pages[0]), common.get("house", Fact("")).value
    for start, stop in pairwise([*titles, len(lines)]):
        name = branded(_whole_title(lines, start), umbrella, [house], wording)
        found = _extract(name, lines[start + 1 : stop], lines[start], pages, common, wording)
        # A summary may name a sub-fund before its own chapter does.
        if len(found.policy) > len(extracts.get(name, Extract()).policy):
            extracts[name] = found
    return list(extracts.values())


def _about_umbrella(pages: list[Page], wording: Wording) -> dict[str, Fact]:
    found = {}
    dates = [
        Fact(d, page=page.number) for page in pages[:1] for _, d in dates_in(page.folded, wording)
    ]
    cue = wording.pattern(r"\b(?:<<dated>>|prospe\w+)\W{0,3}(?:\w+ ){0,2}$")
    cued = [d for at, d in dates_in(pages[0].folded, wording) if cue.search(pages[0].folded[:at])]
    if len(set(cued or [fact.value for fact in dates])) == 1:
        found["date"] = Fact((cued or [dates[0].value])[0], page=pages[0].number)
    if house := chosen(houses_in_prose([page.prose for page in pages], wording)):
        found["house"] = Fact(house, page=page_with(house, pages))
    return found


def _lines_around_objectives(pages: list[Page]) -> list[Line]:
    """Return the lines of the pages near an investment objective. Other pages are skipped."""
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
                or _names_a_fund(lines[index].text)
            )
        ]
        if named:
            found.append(max(named, key=lambda index: (lines[index].size, index)))
    styles = Counter((lines[index].font, lines[index].size) for index in found)
    style = max(styles, key=styles.__getitem__, default=None)
    titles = [index for index in found if (lines[index].font, lines[index].size) == style]
    is_umbrella = len({lines[index].text for index in titles}) > 1
    return titles if is_umbrella or any(_names_a_fund(lines[i].text) for i in titles) else []


def _may_be_title(line: Line, body: tuple[str, float]) -> bool:
    body_font, body_size = body
    text = _unnumbered(line.text)
    words = re.findall(r"[^\W\d]+", text)
    return (
        (line.font != body_font or line.size > body_size)
        and 1 < len(words) <= 16
        and sum(word.islower() for word in words) <= len(words) / 3
        and not re.search(r"[.:,;]$|\t|\.{4}", text)
        and not heading_of(line)
        # A heading made of such words alone opens a chapter, and not a sub-fund.
        and not all(any_language().pattern("<<chapter_word>>").fullmatch(folded(w)) for w in words)
    )


def _unnumbered(text: str) -> str:
    number = any_language().pattern(_NUMBERING).match(folded(text))
    return text[number.end() if number else 0 :]


def _names_a_fund(text: str) -> bool:
    return bool(any_language().pattern(r"\b<<name_word>>\b").search(folded(text)))


def _whole_title(lines: list[Line], index: int) -> str:
    """With the lines above and below onto which it wraps."""

    def wraps(above: Line, below: Line) -> bool:
        return (
            (above.page, above.font, above.size) == (below.page, below.font, below.size)
            and 0 < below.baseline - above.baseline < 1.4 * above.size
            and above.room < len(below.text.partition(" ")[0]) * above.size + 3 * above.size
            and not (heading_of(above) or heading_of(below))
        )

    first = last = index
    while first > max(0, index - 2) and wraps(lines[first - 1], lines[first]):
        first -= 1
    while last < min(len(lines) - 1, index + 2) and wraps(lines[last], lines[last + 1]):
        last += 1
    title = "\n".join(line.text for line in lines[first : last + 1])
    return _unnumbered(re.sub(r"(?<=\w-)\n", "", title).replace("\n", " ")).rstrip("* ")


def _umbrella_on_cover(cover: Page) -> str:
    name = _name_on_cover(cover)
    return (
        name
        if any_language().pattern(r"\b(?:<<umbrella>>|<<funds>>)\b").search(folded(name))
        else ""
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
    policy = prose_of(without_heading(own[start:stop]), words, wording).policy
    around = [line.text for line in own[:start] + own[stop or len(own) :]]
    isins = isins_in("\n".join(around if title else [page.text for page in pages[:3]]))
    texts = [
        (" ".join(x.text for x in own[:stop] if x.page == p.number), p.number) for p in own_pages
    ]
    base_currency = wording.pattern(
        r"\b<<currency>>(?: ?:| of [^.]{3,70}? is| <<is>>) (?:<<determiner>> ?)?"
    )
    stated = {
        "sfdr": sfdr_article(texts, wording),
        "currency": stated_currency(texts, base_currency),
        "name": Fact(name, page=title.page if title else 1) if name else None,
        "isins": Fact(tuple(isins), page=page_with(isins[0], own_pages)) if isins else None,
    }
    facts = common | {field: fact for field, fact in stated.items() if fact}
    for field, fact in policy_facts(policy, name, wording).items():
        facts[field] = fact._replace(page=page_with(fact.sentence, own_pages))
    return Extract(
        language=wording.language,
        page=first,
        policy=policy,
        document_type=DocumentType.PROSPECTUS,
        ocr_pages=tuple(page.number for page in own_pages if page.is_recognised),
    ).with_facts(facts)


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
    other_topic = any_language().pattern(r"(?:\d\S* )?<<other_topic>>")
    is_other = line.font == objective.font and other_topic.match(folded(line.text))
    return heading in (Heading.INVESTOR, Heading.RISK) or (
        is_short and bool(is_chapter or is_other)
    )
