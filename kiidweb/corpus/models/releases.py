"""What was released. Rows are only ever added, and point at nothing that can change or go."""

from functools import cached_property
from typing import NamedTuple

from django.db import models
from django.urls import reverse

from kiidweb.core.lifecycle import LIVE
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.taxonomy.rules import Rules


class Cause(models.TextChoices):
    NEW_FUND = "new fund"
    REMOVED = "removed"
    BROUGHT_BACK = "brought back"
    PERSON = "person"
    IMPORT = "import"
    MODEL = "model"
    RULE = "rule"
    RENAME = "rename"
    TAXONOMY = "taxonomy"
    CLOSED = "closed"
    MERGED = "merged"
    REOPENED = "reopened"
    # Only in a client's difference:
    ADDED_TO_LIST = "added to list"
    TAKEN_OFF_LIST = "taken off list"
    PROFILE = "profile"


class Grounds(NamedTuple):
    """Why a released cell is as it is. People go by the names that they had then."""

    cause: str
    by: str = ""
    approved_by: str = ""
    why: str = ""
    evidence: str = ""


class ReleasedTaxonomy(NamedTuple):
    name: str
    version: int
    rules: Rules

    def written(self, key: str, style: str = "") -> str:
        """A released class by its name, or as its "code", or in a language."""
        category = self.rules.follow(key)
        return category.written(style) if category else key


class SignedReleases(models.Manager["Release"]):
    def get_queryset(self) -> models.QuerySet["Release"]:
        return super().get_queryset().exclude(number=None)


class Release(models.Model):
    """A named, frozen delivery. It is unseen until it has its number."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=MAX_NAME_LENGTH, help_text="The name, in any spelling.")
    number = models.PositiveIntegerField(null=True, unique=True)
    note = models.TextField(blank=True)
    signed_by = models.TextField()
    at = models.DateTimeField(help_text="The instant that it shows.")
    supersedes = models.OneToOneField(
        "self", models.PROTECT, null=True, related_name="superseded_by"
    )
    base = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="It has the rows of this one, apart from its own.",
    )
    corrected = models.JSONField(
        null=True, help_text="Of a correction of some funds: the ids of their share classes."
    )
    has_lifecycle = models.BooleanField(
        default=True, help_text="Files from before funds could be closed have no `status` column."
    )
    frozen_taxonomies = models.JSONField(help_text="Rows of id, name, version and rules.")
    edits = models.JSONField(
        help_text="By taxonomy id, the grounds of each class's renaming since the last release, "
        "by its key. Those of the taxonomy's archiving are under a blank key."
    )
    counts = models.JSONField(help_text="Its rows and changes, and what a dry run would list.")

    objects = SignedReleases()
    every = models.Manager()

    class Meta:
        default_manager_name = "every"
        ordering = ("-pk",)
        constraints = (
            models.UniqueConstraint(
                fields=["key"],
                condition=models.Q(number__isnull=False),
                name="one_release_per_name",
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("releases:release", args=[self.pk])

    @cached_property
    def taxonomies(self) -> dict[str, ReleasedTaxonomy]:
        """By id, in the order of the file's columns."""
        return {
            pk: ReleasedTaxonomy(name, version, Rules.from_json(rules))
            for pk, name, version, rules in self.frozen_taxonomies
        }

    @property
    def methodology(self) -> dict[str, int]:
        """The version of each taxonomy, by its name."""
        return {name: version for _, name, version, _ in self.frozen_taxonomies}

    def renaming(self, taxonomy_id: str, key: str) -> Grounds | None:
        """Why a class reads otherwise than in the release before, if it was renamed."""
        taxonomy, edits = self.taxonomies.get(taxonomy_id), self.edits.get(taxonomy_id, {})
        answer = taxonomy.rules.follow(key) if taxonomy and edits else None
        parts = answer.parts if answer else ()
        return next((Grounds(*edits[part.key]) for part in parts if part.key in edits), None)


class ReleasedRow(models.Model):
    """A share class in the release that first had it so. Later releases read it until it changes.

    Classes are kept by key and named by each release's own rules, so a rename adds no row.
    """

    release = models.ForeignKey(Release, models.CASCADE, related_name="rows")
    code = models.CharField(max_length=200, db_index=True)
    removed = models.BooleanField()
    isin = models.CharField(max_length=12, blank=True)
    name = models.CharField(max_length=300)
    company = models.CharField(max_length=300, blank=True)
    fund = models.BigIntegerField(help_text="The id of the fund that it then belonged to.")
    answers = models.JSONField(help_text="Class keys by taxonomy id, without the blanks.")
    stored = models.JSONField(help_text="The labels' own keys, where they read as something else.")
    ruled = models.JSONField(help_text="The ids of the taxonomies that do not apply.")
    sources = models.JSONField(
        db_default={}, help_text="What decided each class. Older versions did not record this."
    )
    document = models.BigIntegerField(null=True, help_text="Likewise: the id of the fund's text.")
    lifecycle = models.TextField(db_default=LIVE)
    rule_reasons = models.JSONField(
        null=True, help_text="By taxonomy id, what its rule read at the time, and the passage."
    )
    grounds = models.JSONField(help_text="Pairs: the cells that changed, and the grounds of that.")

    def __str__(self) -> str:
        return self.code
