from copy import copy

from django.conf import settings
from django.db import models
from django.urls import reverse

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.taxonomy.rules import Rules


class Taxonomy(models.Model):
    """A taxonomy. It holds a copy of its newest version's rules, to save a query on each read."""

    class State(models.TextChoices):
        STAGED = "staged"  # Hidden from users, because its import is still running or was undone.
        LIVE = "live"
        ARCHIVED = "archived"

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    state = models.CharField(max_length=10, choices=State, default=State.STAGED)
    version = models.PositiveIntegerField(default=0)
    rules_json = models.TextField(default="{}")

    class Meta:
        ordering = ("pk",)
        verbose_name_plural = "taxonomies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("workshop:classes", args=[self.pk])

    @property
    def rules(self) -> Rules:
        return Rules.from_json(self.rules_json)

    def with_rules(self, rules: Rules) -> "Taxonomy":
        """Return an unsaved copy with other rules, for previewing their effect on the labels."""
        other = copy(self)
        other.rules_json = rules.to_json()
        return other

    @property
    def is_archived(self) -> bool:
        return self.state == self.State.ARCHIVED


class TaxonomyVersion(models.Model):
    """The rules after one change, with who made it and why."""

    class Kind(models.TextChoices):
        CREATED = "created"
        EDIT = "edit"  # The only kind that undo takes back.
        UNDO = "undo"
        IMPORT = "import"
        ARCHIVE = "archive"

    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    rules_json = models.TextField()
    summary = models.TextField()
    why = models.TextField(blank=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    undone = models.BooleanField(default=False)

    class Meta:
        ordering = ("-number",)
        constraints = (
            models.UniqueConstraint(fields=["taxonomy", "number"], name="one_version_per_number"),
        )

    def __str__(self) -> str:
        return f"{self.taxonomy}, version {self.number}"

    @property
    def rules(self) -> Rules:
        return Rules.from_json(self.rules_json)

    @property
    def author(self) -> str:
        return self.by.get_username() if self.by else "the command line"
