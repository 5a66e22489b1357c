"""Blind checks of the model and of people, and who has seen which answers."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from kiidweb.corpus.models import Fund
from kiidweb.review.models.desk import DeskAction
from kiidweb.taxonomy.models import Taxonomy


class BlindCheck(models.Model):
    """A label that someone must give again without seeing it. Classes are stored by key."""

    class Kind(models.TextChoices):
        AUDIT = "audit"
        SECOND = "second", "Second opinion"

    kind = models.CharField(max_length=10, choices=Kind)
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="+")
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="checks")
    drawn_at = models.DateTimeField(default=timezone.now)
    suggested = models.TextField(blank=True)
    rule = models.TextField(
        blank=True, db_default="", default="", help_text="The name of the audited rule, if any."
    )
    holder = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The user who was last given this check. Pages hide its classes from them.",
    )

    first_at = models.DateTimeField(default=timezone.now)
    first = models.TextField()
    first_action = models.ForeignKey(DeskAction, models.CASCADE, null=True, related_name="+")
    second = models.TextField(blank=True)
    second_action = models.ForeignKey(
        DeskAction,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="Null until it is answered.",
    )

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.fund}"


class Sighting(models.Model):
    """When a user last saw a fund's classes or, with no fund, those of every fund."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    fund = models.ForeignKey(Fund, models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["user", "fund"], name="one_sighting"),)

    def __str__(self) -> str:
        return f"{self.fund or 'Every fund'}, seen by {self.user}"
