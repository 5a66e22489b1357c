"""A run's settings, hardware and counts, and the results of its learning-rate sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from classifier.reports import Curve, curves_by_taxonomy
from kiidweb.core.charts import Chart
from kiidweb.core.formats import duration
from kiidweb.runs.loss_chart import loss_chart
from kiidweb.runs.models import Fit, Run
from kiidweb.runs.selectors.grades import Grade
from kiidweb.taxonomy.models import Taxonomy


class SweptRate(NamedTuple):
    rate: str
    lowest_loss: float
    epoch: int
    won: bool


@dataclass(frozen=True)
class Training:
    """The loss curves of one encoder, or of all the encoders of one taxonomy's sweep."""

    chart: Chart
    sweep: list[SweptRate]


@dataclass(frozen=True)
class Summary:
    """A run as a row in the list of runs."""

    run: Run
    taxonomies: Sequence[Taxonomy]

    @property
    def cells(self) -> list[tuple[Fit | None, Grade | None]]:
        """The run's fit and grade in each listed taxonomy, or None where it has none."""
        fits = {fit.taxonomy_id: fit for fit in self.run.fits.all()}
        found = (fits.get(taxonomy.pk) for taxonomy in self.taxonomies)
        return [(fit, Grade.as_run(fit) if fit else None) for fit in found]


def frozen_counts(fit: Fit) -> dict[str, int]:
    """How many labelled funds, training funds, augments and classes the fit's snapshot held."""
    counts = {
        name: sum(category[name] for category in fit.classes.values())
        for name in ("funds", "train", "augments")
    }
    return counts | {"classes": len(fit.classes)}


def about(run: Run) -> dict[str, Any]:
    """The facts about a run that its page and its report files show."""
    assert run.finished_at is not None
    return {
        "run": run.pk,
        "recipe": run.recipe,
        "finished": run.finished_at.isoformat(timespec="seconds"),
        "time": duration(run.seconds),
        "funds": run.funds,
        "hardware": hardware(run),
        "settings": ", ".join(f"{name} {value}" for name, value in run.options.items()),
        "libraries": ", ".join(f"{name} {version}" for name, version in run.libraries.items()),
    }


def hardware(run: Run) -> str:
    parts = "{cores} cores ({processor}), {memory_gb} GB".format(**run.hardware)
    return ", ".join(filter(None, [parts, run.hardware["gpu"]]))


def trainings(run: Run) -> list[Training]:
    winners = run.details.get("sweep", {})
    return [
        Training(
            loss_chart(curves, f"Loss by epoch: {name}"),
            _trials(curves, winners[name]) if name in winners else [],
        )
        for name, curves in curves_by_taxonomy(run.details.get("curves", [])).items()
    ]


def _trials(curves: list[Curve], winner: float) -> list[SweptRate]:
    trials = []
    for curve in curves:
        if losses := curve["validation"]:
            rate, lowest = curve["name"].rpartition(" ")[2], min(losses)
            trials.append(SweptRate(rate, lowest, losses.index(lowest) + 1, rate == f"{winner:g}"))
    return trials
