"""Finding the objectives and investment policy among a document's lines."""

from dataclasses import replace
from typing import NamedTuple

from kiidweb.readers.pdf.headings import Heading, has_statement, heading_of, split_heading
from kiidweb.readers.pdf.layout import Line
from kiidweb.readers.pdf.results import NoPolicy

_OBJECTIVES = (Heading.POLICY, Heading.OBJECTIVES)


class Sections(NamedTuple):
    header: list[Line]
    policy: list[Line]


def sections(lines: list[Line]) -> Sections:
    """What comes before the first section, and the objectives without their heading."""
    kinds = [heading_of(line) for line in lines]
    if Heading.WHAT_IS_IT in kinds:
        start = kinds.index(Heading.WHAT_IS_IT)
        stop = _first(kinds, (Heading.INVESTOR, Heading.RISK), after=start)
        if not any(kind in _OBJECTIVES for kind in kinds[start:stop]):
            stop = _first(kinds, (Heading.RISK,), after=start) or stop
        policy = _objectives_of_kid(lines[start:stop])
    else:
        start = _start_of_kiid_policy(lines, kinds)
        stop = _first(kinds, (Heading.RISK,), after=start)
        # With only a subheading to go by, this may be a KID whose question is a picture.
        pick = _without_heading if kinds[start] is Heading.POLICY else _objectives_of_kid
        policy = pick(lines[start:stop])
    if stop is None or not policy:
        raise NoPolicy(
            "The objectives in this PDF are empty, or the heading about risks that should follow "
            "them is missing. Import its policy from a spreadsheet instead."
        )
    return Sections(lines[:start], policy)


def _first(kinds: list[Heading | None], wanted: tuple[Heading, ...], after: int) -> int | None:
    return next((i for i in range(after + 1, len(kinds)) if kinds[i] in wanted), None)


def _start_of_kiid_policy(lines: list[Line], kinds: list[Heading | None]) -> int:
    last_risk = max((i for i, kind in enumerate(kinds) if kind is Heading.RISK), default=None)
    for wanted in _OBJECTIVES:
        for index, kind in enumerate(kinds[:last_risk]):
            # In French the statement at the top is headed "Objectif" too.
            if kind is wanted and not has_statement(" ".join(x.text for x in lines[index:][:3])):
                return index
    raise NoPolicy(
        "This PDF has no heading about objectives or investment policy. "
        "Import its policy from a spreadsheet instead."
    )


def _objectives_of_kid(lines: list[Line]) -> list[Line]:
    """A KID lists type, term, objectives and intended investor under one question, in any order."""
    objectives, wanted = [], False
    for line in lines:
        if kind := heading_of(line):
            wanted = kind in _OBJECTIVES
        if wanted:
            objectives.append(line)
    if not objectives:
        kinds = [heading_of(line) for line in lines]
        objectives = lines[: _first(kinds, (Heading.INVESTOR,), after=0)]
    return _without_heading(objectives)


def _without_heading(lines: list[Line]) -> list[Line]:
    run_in = split_heading(lines[0])[1]
    return [replace(lines[0], text=run_in), *lines[1:]] if run_in else lines[1:]
