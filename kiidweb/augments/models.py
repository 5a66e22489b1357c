from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.urls import reverse

from augment.methods import PUBLISHED_DRIFT, Method
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.jobs.models import Job
from kiidweb.providers.faults import Fault
from kiidweb.taxonomy.models import Taxonomy

if TYPE_CHECKING:
    from classifier.augment_trial import AugmentTrial

METHODS = [(method.value, method.label) for method in Method]
SUMMARIES = {
    "sta+aeda": "small edits and added punctuation",
    "aeda": "added punctuation",
    "eda": "random word edits",
    "sta": "small edits that keep the key words",
    "aeda+eda": "added punctuation and random word edits",
    "gpt1": "a language model rewords a policy",
    "gpt2": "a language model writes two policies from four",
}
"""What a method does, for those whose names come from research papers."""
DRAWN_PER_CLASS = 150
"""How many real funds of each class are drawn on a batch's map."""


class AugmentBatch(models.Model):
    """Samples that were made together.

    They are hidden until the batch is `ready`, and are trained on only when it is `switched_on`.
    """

    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="batches")
    method = models.CharField(max_length=20, choices=METHODS)
    seed = models.PositiveIntegerField()
    budget = models.PositiveSmallIntegerField(help_text="The most paraphrases per real fund.")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    ready = models.BooleanField(default=False)
    switched_on = models.BooleanField(default=False)

    destination = models.TextField(blank=True, help_text="Where policies were sent, if anywhere.")
    earlier_model = models.CharField(
        max_length=200, blank=True, help_text="One that it began with, whose replies still serve."
    )
    plan = models.JSONField(default=dict, help_text="A `FrozenPlan`.")
    token_cap = models.PositiveIntegerField(null=True, help_text="Without one, no call is made.")
    tokens = models.PositiveBigIntegerField(default=0)
    calls = models.PositiveIntegerField(default=0)
    planned = models.PositiveIntegerField(help_text="How many samples the plan asked for.")
    faults = models.JSONField(default=dict, help_text="Discarded replies, counted by reason.")

    roles = models.JSONField(default=dict, help_text="STA's word roles, by class.")
    diagnostics = models.JSONField(default=dict)
    projection = models.JSONField(default=dict)
    trial = models.JSONField(default=dict)
    trial_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("-pk",)
        db_table = "augments_batch"
        verbose_name_plural = "augment batches"

    def __str__(self) -> str:
        return f"Batch {self.pk}: {self.get_method_display()}"

    @property
    def method_summary(self) -> str:
        return SUMMARIES.get(self.method, "")

    def get_absolute_url(self) -> str:
        return reverse("augments:batch", args=[self.pk])

    @property
    def needs_provider(self) -> bool:
        return Method(self.method).needs_provider

    @property
    def invents(self) -> bool:
        return Method(self.method).invents

    @property
    def tokens_left(self) -> int:
        """What is left of the cap. It is at least 1, because a batch with no cap skips requests."""
        return max((self.token_cap or 0) - self.tokens, 1)

    @property
    def unsent(self) -> int:
        """How many requests were skipped, because the batch was finished without paying more."""
        return int(self.faults.get(Fault.NOT_ASKED, 0))

    @property
    def discarded(self) -> dict[str, int]:
        return {fault: count for fault, count in self.faults.items() if fault != Fault.NOT_ASKED}

    @property
    def trial_result(self) -> "AugmentTrial | None":
        from pydantic import TypeAdapter  # Both are slow to import.

        from classifier.augment_trial import AugmentTrial

        return TypeAdapter(AugmentTrial).validate_python(self.trial) if self.trial else None

    @property
    def published_drift(self) -> float | None:
        return PUBLISHED_DRIFT.get(Method(self.method))


class SampleStatus(models.TextChoices):
    PENDING = "pending", "To decide"
    APPROVED = "approved"
    REJECTED = "rejected"


class SampleDecision(models.Model):
    """An expert's decision on one or more samples, with their previous state for undo."""

    batch = models.ForeignKey(AugmentBatch, models.CASCADE, related_name="decisions")
    status = models.CharField(max_length=10, choices=SampleStatus)
    before = models.JSONField(help_text="Each sample's id, status and revision.")
    text_before = models.TextField(blank=True, help_text="Only for an edit.")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    undone = models.BooleanField(default=False)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"{self.by} {self.status} {len(self.before)}"


class StoredSample(models.Model):
    batch = models.ForeignKey(AugmentBatch, models.CASCADE, related_name="samples")
    category = models.CharField(max_length=MAX_NAME_LENGTH)
    # These are not foreign keys, because a sample is kept (but no longer used) when its source fund
    # is deleted.
    sources = models.JSONField(help_text="Pairs of fund id and document id, the nearest first.")
    method = models.CharField(max_length=20, choices=METHODS)
    operation = models.CharField(max_length=30, blank=True)
    name = models.TextField(blank=True, help_text="Only an invented fund has a name of its own.")
    text = models.TextField()
    generated = models.TextField(help_text="The text before any edit.")

    similarity = models.FloatField(null=True, help_text="Null until an edit has been measured.")
    flags = models.JSONField(default=dict, help_text="Each flag with its reason.")
    flagged = models.BooleanField(default=False)
    point = models.JSONField(default=list, help_text="Its place on the batch's map.")

    status = models.CharField(max_length=10, choices=SampleStatus, default=SampleStatus.PENDING)
    revision = models.PositiveBigIntegerField(default=0, help_text="The id of its last decision.")

    class Meta:
        db_table = "augments_sample"
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"Sample {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("augments:sample", args=[self.pk])

    @property
    def fund_ids(self) -> list[int]:
        return [fund_id for fund_id, _ in self.sources]

    @property
    def is_invented(self) -> bool:
        return Method(self.method).invents
