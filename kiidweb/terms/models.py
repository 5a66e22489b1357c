from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.models import Fund

NOT_A_TERM = "-"
"""Stored in place of a concept for a phrase that does not belong. No concept has this name."""


class ConceptEdit(models.Model):
    """An expert's new concept, or their change to one of the ten that kiidweb ships."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    definition = models.TextField(blank=True)
    removed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class Term(models.Model):
    """A phrase in the glossary, with its current concept. A blank one waits for review."""

    text = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    concept = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, db_index=True)
    by_person = models.BooleanField(default=False, help_text="No import replaces its concept.")
    revision = models.PositiveIntegerField(default=0)
    ranking = models.JSONField(default=list, help_text="While it waits: concepts and how sure.")

    class Meta:
        ordering = ("key",)

    def __str__(self) -> str:
        return self.text

    def get_absolute_url(self) -> str:
        return f"{reverse('terms:glossary')}?{urlencode({'term': self.text})}"

    @property
    def concept_display(self) -> str:
        return shown(self.concept)


class TermEvent(models.Model):
    """One change of a term's concept. An undo is recorded as another event."""

    class Kind(models.TextChoices):
        REVIEW = "review"
        IMPORT = "import"
        UNDO = "undo"

    term = models.ForeignKey(Term, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=10, choices=Kind)
    previous = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    previous_by_person = models.BooleanField()
    concept = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    undone = models.BooleanField(default=False)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"{shown(self.previous)} → {shown(self.concept)}"


class TermModel(models.Model):
    """A stored ranker. The newest is the one in use."""

    recipe = models.CharField(max_length=40)
    options = models.JSONField(help_text="Every field of the recipe, the seed included.")
    examples = models.JSONField(help_text="The pairs of term and concept that it learned.")
    concepts = models.JSONField(help_text="The pairs of name and definition that it knew.")
    weights_file = models.CharField(max_length=100)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.recipe


class Mention(models.Model):
    """A fund's text has a term of this concept. A job updates these for the funds filter."""

    fund = models.ForeignKey(Fund, models.CASCADE, related_name="+")
    concept = models.CharField(max_length=MAX_NAME_LENGTH)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["concept", "fund"], name="one_mention"),)

    def __str__(self) -> str:
        return self.concept


def shown(concept: str) -> str:
    return {"": "waiting", NOT_A_TERM: "not a term"}.get(concept, concept)
