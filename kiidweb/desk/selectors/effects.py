"""What the answers on an analyst's screen would make of the fund's other taxonomies."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from kiidweb.corpus.deciding import NOTHING_STORED, Reading, Stored
from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.models import UNSTATED, Source
from kiidweb.corpus.selectors.traces import Trace, traces_in


def effects_on(
    methodology: Methodology,
    fund: FundInputs,
    *,
    guesses: Mapping[int, str],
    picks: Sequence[tuple[int, str]] = (),
    leave_out: Collection[int] = (),
) -> dict[int, dict[str, Any]]:
    """By taxonomy id, how the script is to draw each row in which a table can have a say.

    `guesses` are the suggestions that are preselected, and `picks` are in the order of picking.
    """
    labelled = {label.taxonomy_id for label in fund.labels}
    fund = fund.with_labels(
        {pk: Stored(key, Source.MODEL) for pk, key in guesses.items() if pk not in labelled}
    )
    for pk, key in picks:
        fund = methodology.after(fund, {pk: Stored(key, Source.PERSON)})
    categories = [methodology.ids[key] for key in methodology.scheme.category_tables]
    readings = methodology.read_fund(fund)
    # A new class that goes against the category reopens the category.
    cleared = [pk for pk in categories if picks and _is_against_its_label(readings[pk])]
    fund = fund.with_labels(dict.fromkeys(cleared, NOTHING_STORED))
    readings, traces = methodology.read_fund(fund), traces_in(methodology, fund)
    undecided = methodology.read_fund(fund.with_labels(dict.fromkeys(categories, NOTHING_STORED)))
    return {
        pk: {
            **_answer(reading, is_guess=pk not in labelled),
            "notes": notes_of(traces.get(pk, ())),
            "choices": None if (fit := undecided[pk].choices) is None else [c.key for c in fit],
            "dropsLabel": pk in cleared and pk in labelled,
        }
        for pk, reading in readings.items()
        if pk in methodology.in_tables and pk not in leave_out
    }


def notes_of(traces: Sequence[Trace]) -> list[tuple[str, str, bool]]:
    """Each as its text, its quote, and whether it is a warning."""
    return [(trace.text, trace.evidence, bool(trace.conflict)) for trace in traces]


def _is_against_its_label(reading: Reading) -> bool:
    return bool(reading.contradiction and reading.stored.key) and reading.applies is not False


def _answer(reading: Reading, *, is_guess: bool) -> dict[str, Any]:
    key = reading.category.key if reading.category and not reading.is_split else ""
    return {
        "key": UNSTATED if reading.unstated else key,
        "applies": reading.applies is not False,
        "follows": reading.by_table,
        "isLabel": not is_guess and not reading.by_table,
        "isPerson": reading.source == Source.PERSON,
    }
