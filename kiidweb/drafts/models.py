from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.taxonomy.models import TaxonomyVersion


class MethodologyDraft(models.Model):
    """Edits of the methodology that are announced first, and take effect together later."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    effective_on = models.DateField(
        null=True, help_text="Without a date, an expert must apply the draft."
    )
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    applied_at = models.DateTimeField(null=True)
    versions = models.ManyToManyField(
        TaxonomyVersion,
        related_name="+",
        help_text="The version that the draft made of each taxonomy that it changed.",
    )

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("drafts:draft", args=[self.pk])

    @property
    def is_due(self) -> bool:
        day = self.effective_on
        return not self.applied_at and day is not None and day <= timezone.localdate()

    @property
    def state(self) -> str:
        """The state in words. "Partly undone" means that only some taxonomies undid their part."""
        if not self.applied_at:
            return "draft"
        undone = set(self.versions.values_list("undone", flat=True))
        return "in effect" if not any(undone) else "undone" if all(undone) else "partly undone"


class DraftEdit(models.Model):
    """An edit of one taxonomy: either an action, or what a loaded file would change."""

    draft = models.ForeignKey(MethodologyDraft, models.CASCADE, related_name="edits")
    taxonomy = models.CharField(
        max_length=MAX_NAME_LENGTH, help_text="The taxonomy's name. It need not exist yet."
    )
    action = models.JSONField(null=True, help_text="The edit, in the format of the taxonomies API.")
    rules_before = models.TextField(
        blank=True, help_text="For a file, the taxonomy's rules when the file was added."
    )
    rules_after = models.TextField(blank=True)
    changes = models.JSONField(help_text="What the edit changed when it was added, in sentences.")
    why = models.TextField(blank=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.taxonomy}: {'; '.join(self.changes[:3])}{'…' if self.changes[3:] else ''}"
