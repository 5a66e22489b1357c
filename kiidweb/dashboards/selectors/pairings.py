"""Two runs side by side, a taxonomy at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, urlencode

import numpy as np
from django.db.models import Count, Q

from classifier.comparison import Comparison, Delta, WinLoss, minority_classes
from classifier.constants import Fold
from classifier.dataset import Mask
from classifier.held_out import LENGTH_BANDS
from kiidweb.core.links import link
from kiidweb.runs.models import Fit, Run
from kiidweb.runs.selectors.grades import class_names, fold_of, has_links
from kiidweb.taxonomy.models import Taxonomy

SCORES = {
    "accuracy": "Share right",
    "soft_accuracy": "Right or a near miss",
    "macro_f1": "Macro-F1",
    "soft_macro_f1": "Soft macro-F1",
}
OUTCOMES = {
    "wins": ("Only the candidate is right", False, True),
    "losses": ("Only the baseline is right", True, False),
    "both_right": ("Both are right", True, True),
    "both_wrong": ("Both are wrong", False, False),
}


class Slice(NamedTuple):
    """A subset of the shared funds. For the funds of one class, accuracy equals recall."""

    title: str
    table: WinLoss
    url: str
    augments: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Pairing:
    """Two fits of one taxonomy, on the funds of a fold that they share."""

    baseline: Fit
    candidate: Fit
    fold: Fold = Fold.TEST

    @cached_property
    def shared(self) -> Comparison:
        return Comparison.of(fold_of(self.baseline, self.fold), fold_of(self.candidate, self.fold))

    @cached_property
    def deltas(self) -> dict[str, Delta]:
        return self.shared.deltas() if self.shared else {}

    @property
    def titled_deltas(self) -> dict[str, Delta]:
        soft = has_links(self.shared.candidate)
        return {title: self.deltas[n] for n, title in SCORES.items() if soft or "soft" not in n}

    @property
    def is_identical(self) -> bool:
        """Whether the two give every shared fund the same class."""
        return np.array_equal(self.shared.baseline.predicted, self.shared.candidate.predicted)

    @cached_property
    def names(self) -> dict[str, str]:
        return class_names(self.candidate)

    @property
    def query(self) -> str:
        runs = {"baseline": self.baseline.run_id, "candidate": self.candidate.run_id}
        return urlencode({**runs, "taxonomy": self.candidate.taxonomy_id, "fold": self.fold.value})

    @cached_property
    def url(self) -> str:
        """The list of the shared funds. More filters can be appended."""
        return f"{link('dashboards:compared_funds')}?{self.query}"

    def by_length(self) -> list[Slice]:
        bands = self.shared.candidate.length_bands
        return [
            Slice(title, self.shared.win_loss(bands == band), f"{self.url}&length={band}")
            for band, title in enumerate(LENGTH_BANDS)
        ]

    def by_language(self) -> list[Slice]:
        languages = self.shared.candidate.languages
        return [
            Slice(
                code.upper(), self.shared.win_loss(languages == code), f"{self.url}&language={code}"
            )
            for code in np.unique(languages[languages != ""]).tolist()
        ]

    def minorities(self) -> list[Slice]:
        """The classes below the median size, and any other that either run had augments for."""
        funds, keys = self.shared.candidate, self.shared.candidate.classes
        old, new = self.baseline.classes, self.candidate.classes
        augments = {key: (old[key]["augments"], new[key]["augments"]) for key in keys}
        small = minority_classes({key: new[key]["funds"] for key in keys})
        return [
            Slice(
                self.names[key],
                self.shared.win_loss(funds.truth == keys.index(key)),
                f"{self.url}&truth={quote(key, safe='')}",
                augments[key],
            )
            for key in dict.fromkeys([*small, *(key for key in keys if any(augments[key]))])
        ]

    def with_outcome(self, outcome: str) -> Mask:
        _, baseline_right, candidate_right = OUTCOMES[outcome]
        old, new = self.shared.baseline, self.shared.candidate
        return (old.correct == baseline_right) & (new.correct == candidate_right)


def pairings(baseline: Run, candidate: Run, fold: Fold = Fold.TEST) -> list[Pairing]:
    """Return a pairing for each live taxonomy that both runs made predictions for."""
    old, new = (
        {
            fit.taxonomy_id: fit
            for fit in run.fits.filter(taxonomy__state=Taxonomy.State.LIVE)
            .exclude(held_out_file="")
            .select_related("taxonomy")
        }
        for run in (baseline, candidate)
    )
    return [Pairing(old[pk], new[pk], fold) for pk in new if pk in old]


def default_baseline(candidate: Run) -> Run | None:
    """Return the latest earlier run that shares the most taxonomies, or else a later one."""
    learned = candidate.fits.filter(trained=True).values("taxonomy")
    shared = Count("fits", filter=Q(fits__taxonomy__in=learned, fits__trained=True))
    others = Run.objects.exclude(finished_at=None).exclude(pk=candidate.pk)
    ranked = others.values_list("pk", flat=True).annotate(shared=shared).order_by("-shared", "-pk")
    pk = ranked.filter(pk__lt=candidate.pk, shared__gt=0).first() or ranked.first()
    return others.get(pk=pk) if pk else None
