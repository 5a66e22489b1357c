"""The stored queues, and what each user has read."""

from django.conf import settings
from django.db import models

from kiidweb.corpus.models import Correction, Fund
from kiidweb.review.models import DeskAction
from kiidweb.taxonomy.models import Taxonomy


class QueueItem(models.Model):
    """A fund's place in a ranked queue. It counts only until the label in doubt is changed."""

    queue = models.CharField(max_length=20)
    position = models.PositiveIntegerField()
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="+", db_index=False)
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()
    reason = models.TextField()

    class Meta:
        indexes = (
            models.Index(fields=["queue", "position"]),
            models.Index(fields=["fund", "queue", "position"]),
        )

    def __str__(self) -> str:
        return self.reason


class SavedFilter(models.Model):
    """A view of the funds table that the team works through as a queue."""

    name = models.CharField(max_length=100, unique=True)
    query = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class OverrulingsRead(models.Model):
    """The time up to which a user has read the experts' changes of their labels."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+"
    )
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.user}, until {self.until}"


class DeskCorrection(models.Model):
    """A fact that was corrected on the desk, so that undoing the action can put it back."""

    correction = models.OneToOneField(
        Correction, models.CASCADE, primary_key=True, related_name="at_desk"
    )
    desk_action = models.ForeignKey(DeskAction, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return str(self.correction)
