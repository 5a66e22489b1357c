"""Four eyes: changes that wait for a second person."""

from django.conf import settings
from django.db import models

from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.labels import RULE, Changeset, Source
from kiidweb.taxonomy.models import Taxonomy


class ReviewPolicy(models.Model):
    """Which of a taxonomy's labels need a second person. Without a row, none do."""

    taxonomy = models.OneToOneField(Taxonomy, models.CASCADE, primary_key=True)
    approve_released = models.BooleanField(default=False, help_text="Changes of a released class.")
    approve_first_share = models.FloatField(default=0, help_text="Of first decisions, from 0 to 1.")
    approve_all = models.BooleanField(default=False)
    fresh_look_days = models.PositiveIntegerField(null=True, help_text="Older labels are queued.")

    def __str__(self) -> str:
        return f"Review policy of {self.taxonomy}"

    @property
    def needs_approval(self) -> bool:
        return self.approve_released or self.approve_all or self.approve_first_share > 0

    @property
    def approve_first_percent(self) -> float:
        return 100 * self.approve_first_share

    @property
    def guards_released(self) -> bool:
        return self.approve_released or self.approve_all


class Proposal(models.Model):
    """A change that is not approved yet. Its author and time are its changeset's.

    With the source RULE it is about one share class, and holds it in its `previous` class for as
    long as it is open, returned or frozen. Any other is about the fund's label.
    """

    class State(models.TextChoices):
        OPEN = "open", "Waiting for approval"
        APPROVED = "approved"
        RETURNED = "returned"
        WITHDRAWN = "withdrawn"
        FROZEN = "frozen", "Not applied, because the share class is closed"

    changeset = models.ForeignKey(Changeset, models.CASCADE, related_name="proposals")
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="+")
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="+", db_index=False)
    previous = models.TextField(blank=True)
    category = models.TextField(blank=True)
    source = models.CharField(max_length=10, choices=[*Source.choices, (RULE, "Rule")], blank=True)
    share_class = models.ForeignKey(ShareClass, models.CASCADE, null=True, related_name="+")
    previous_rule = models.TextField(blank=True, db_default="")
    suggested = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    evidence = models.TextField(blank=True)
    evidence_document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    decided_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True, db_default="", help_text="Why it was returned.")
    ended_by = models.ForeignKey(
        Changeset,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="Its approval, or the next decision on its label. Undoing that brings it back.",
    )

    class Meta:
        ordering = ("pk",)
        constraints = (
            models.UniqueConstraint(
                fields=["fund", "taxonomy"],
                condition=models.Q(state="open", share_class=None),
                name="one_open_proposal",
            ),
        )
        indexes = (models.Index(fields=["state", "ended_by"], name="proposals_by_state"),)

    def __str__(self) -> str:
        return f"{self.fund}: {self.previous} → {self.category}"
