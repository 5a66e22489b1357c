from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from classifier.combinations import class_counts
from classifier.constants import FEWEST_TO_LEARN, Fold
from kiidweb.core.options import known_options
from kiidweb.core.storage import fetch_folder
from kiidweb.corpus.models import Fund
from kiidweb.jobs.models import Job
from kiidweb.runs.sources.models import SourceAnswer, SuggestionSource  # noqa: F401
from kiidweb.taxonomy.models import Taxonomy

if TYPE_CHECKING:
    from classifier.held_out import HeldOut
    from classifier.recipes.base import Recipe

HELD_OUT_FILE = "held-out.npz"


class Run(models.Model):
    """One training on a frozen snapshot. Until it has finished, its status is that of its job."""

    recipe = models.CharField(max_length=40)
    options = models.JSONField(help_text="Every field of the recipe, the seed included.")
    automatic = models.BooleanField(default=False, help_text="A refit that nobody asked for.")
    origin = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="refits",
        help_text="The run whose costly parts this refit reuses.",
    )
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    funds = models.PositiveIntegerField(default=0)
    hardware = models.JSONField(default=dict)
    libraries = models.JSONField(default=dict)
    details = models.JSONField(default=dict)

    snapshot_file = models.CharField(max_length=100, blank=True)
    weights_file = models.CharField(max_length=100, blank=True, help_text="Blank once pruned.")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"Run {self.pk} ({self.recipe})"

    def get_absolute_url(self) -> str:
        return reverse("dashboards:run", args=[self.pk])

    @property
    def configured_recipe(self) -> "Recipe":
        from classifier.recipes.registry import RECIPES  # Loads scikit-learn.

        return RECIPES[self.recipe](**known_options(RECIPES[self.recipe], self.options))

    @property
    def configuration(self) -> tuple[str, dict[str, Any]]:
        return self.recipe, self.options


class Fit(models.Model):
    """A run's model for one taxonomy. Its figures never change."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="fits")
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="fits")
    taxonomy_version = models.PositiveIntegerField()
    trained = models.BooleanField(help_text="False where there were too few labels.")
    classes = models.JSONField(help_text="By key: `name` then, `funds`, `train` funds, `augments`.")
    languages = models.JSONField(default=list, help_text="Those that its labels cover.")
    scores = models.JSONField(
        default=dict,
        help_text="`test`, `validation`, `intervals` and `calibration_error`, where there are any.",
    )
    held_out_file = models.CharField(max_length=100, blank=True)
    labels_digest = models.CharField(max_length=64)
    texts_digest = models.CharField(max_length=64)

    is_active = models.BooleanField(default=False)
    is_pinned = models.BooleanField(
        db_default=False,
        default=False,
        help_text="Active, and chosen by hand: no refit or run replaces it.",
    )
    activated_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("-run_id", "taxonomy_id")
        constraints = (
            models.UniqueConstraint(
                fields=["taxonomy"], condition=models.Q(is_active=True), name="one_active_fit"
            ),
        )

    def __str__(self) -> str:
        return f"{self.taxonomy}, {self.run}"

    @property
    def is_outdated(self) -> bool:
        return self.taxonomy_version != self.taxonomy.version

    @cached_property
    def unmerged(self) -> dict[str, list[str]]:
        """Map each merged class that it learned to the classes that are now separate again."""
        if not (self.trained and self.is_outdated):
            return {}
        then = self.taxonomy.versions.get(number=self.taxonomy_version).rules
        now = self.taxonomy.rules
        left = {
            key: sorted(part for part in then.absorbed_by(key) if not now.same(part, key))
            for key in self.classes
        }
        return {key: parts for key, parts in left.items() if parts}

    @property
    def sizes(self) -> dict[str, int]:
        """How many funds it had of each class, or of each combination, by key."""
        return {key: about["funds"] for key, about in self.classes.items()}

    @property
    def left_out(self) -> list[str]:
        """The names of the classes that were too small to learn, even with their invented funds."""
        rules, sizes = self.taxonomy.rules, self._sizes_with_invented
        if rules.multiple:
            counts = class_counts(sizes)
            return [rules.name_of(key) for key in counts if counts[key] < FEWEST_TO_LEARN]
        return [self.classes[key]["name"] for key in sizes if 0 < sizes[key] < FEWEST_TO_LEARN]

    @cached_property
    def guessed(self) -> frozenset[str]:
        """The keys of the classes with too few labels to learn, or to check a confidence on.

        It suggests them by their meaning and, if they are in `learned_from_samples`, by samples.
        """
        small = (key for key, funds in self.sizes.items() if funds < FEWEST_TO_LEARN)
        return frozenset(() if self.taxonomy.rules.multiple else small)

    @cached_property
    def learned_from_samples(self) -> frozenset[str]:
        """The keys of the `guessed` classes that invented funds made large enough to learn."""
        if not self.trained:
            return frozenset()
        sizes = self._sizes_with_invented
        return frozenset(key for key in self.guessed if sizes.get(key, 0) >= FEWEST_TO_LEARN)

    @property
    def _sizes_with_invented(self) -> dict[str, int]:
        return {key: c["funds"] + c.get("invented", 0) for key, c in self.classes.items()}

    @property
    def note(self) -> str:
        if not self.trained:
            return (
                f"Too few labels to learn: at least two classes need {FEWEST_TO_LEARN} labelled "
                "funds each."
            )
        if names := ", ".join(self.left_out):
            return (
                f"Left out of training, because they have fewer than {FEWEST_TO_LEARN} labelled "
                f"funds: {names}."
            )
        return ""

    def suggests_from_definitions(self) -> bool:
        return self.suggestions.filter(from_definition=True).exists()

    def held_out(self, fold: Fold | None = None) -> "HeldOut | None":
        """Return the held-out predictions saved at training, of all folds or of one.

        The arrays are shared: do not change them.
        """
        return _load_held_out(self.held_out_file, fold) if self.held_out_file else None


class Rollout(models.Model):
    """Fits that will become active as soon as they have scored every fund."""

    fits = models.ManyToManyField(Fit, related_name="rollouts")
    forced = models.BooleanField(help_text="An expert chose these, whatever their scores.")
    pins = models.BooleanField(default=False)
    chunks_left = models.JSONField(help_text="The first fund id of each chunk still to score.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Rollout {self.pk}"


class Suggestion(models.Model):
    """What a fit suggests for a fund. Only the active fit's suggestions are shown.

    After a merge, a drop or a split, that may be another class than the model's first choice. If
    none of the model's choices is left, `category` is blank.
    """

    fit = models.ForeignKey(Fit, models.CASCADE, related_name="suggestions", db_index=False)
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="suggestions", db_index=False)
    category = models.TextField()
    confidence = models.FloatField()
    runners_up = models.JSONField(help_text="Pairs of class key and probability.")
    from_definition = models.BooleanField(help_text="From a class's wording, not from labels.")
    from_split = models.BooleanField(db_default=False, help_text="It rests on a split class.")
    saw_label = models.BooleanField(db_default=False, help_text="The fit learned from this fund.")
    model_ranking = models.JSONField(null=True, help_text="The model's own, if another is shown.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["fund", "fit"], name="one_suggestion"),)
        indexes = (models.Index(fields=["fit", "confidence", "fund"]),)

    def __str__(self) -> str:
        return self.category

    @property
    def ranking(self) -> list[tuple[str, float]]:
        """The model's own ranking, before any later merge, drop or split of classes."""
        return self.model_ranking or [(self.category, self.confidence), *self.runners_up]


@lru_cache(maxsize=32)
def _load_held_out(name: str, fold: Fold | None) -> "HeldOut":
    from classifier.held_out import HeldOut  # Loads NumPy.

    if fold:
        return _load_held_out(name, None).within(fold)
    return HeldOut.load(fetch_folder(name) / HELD_OUT_FILE)
