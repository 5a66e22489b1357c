from django.conf import settings
from django.db import models
from django.urls import reverse

from kiidweb.corpus.models.funds import Fund
from kiidweb.corpus.models.labels import Changeset
from kiidweb.jobs.models import Job
from kiidweb.readers.sheets.table import place_of


class Import(models.Model):
    """Files that are previewed, applied and undone as one. Its job is the newest of those steps."""

    class State(models.TextChoices):
        DRAFT = "draft", "Not imported yet"
        APPLIED = "applied", "Imported"
        UNDONE = "undone"

    name = models.CharField(max_length=300)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_demo = models.BooleanField(default=False)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    applied_at = models.DateTimeField(null=True)

    upload = models.CharField(max_length=100, blank=True, help_text="The files, while a draft.")
    files = models.JSONField(default=list, help_text="Their names.")
    sheet = models.CharField(max_length=100, blank=True)
    chosen = models.JSONField(default=dict, help_text="The user's mapping. The rest is guessed.")
    extracts = models.TextField(
        blank=True, help_text="What its PDFs said, so that each is read once."
    )
    originals = models.JSONField(default=list, help_text="The PDFs that it stored.")

    layout = models.JSONField(
        default=dict,
        help_text="For the preview: `sheets`, `columns` and `mapping`, or `documents`.",
    )
    counts = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    changeset = models.ForeignKey(Changeset, models.SET_NULL, null=True, related_name="+")
    holder = models.BigIntegerField(null=True, help_text="The id of the fund that it staged on.")
    new_taxonomies = models.JSONField(default=list, help_text="Their ids.")
    new_classes = models.JSONField(default=dict, help_text="Their keys, by taxonomy id.")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("transfer:import", args=[self.pk])

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.is_finished


class Remark(models.Model):
    """A row, or one label in it, that an import leaves out."""

    class Kind(models.TextChoices):
        REJECTED = "rejected"
        CONFLICT = "conflict"

    batch = models.ForeignKey(Import, models.CASCADE, related_name="remarks")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.TextField(blank=True)
    row = models.PositiveIntegerField(null=True)
    fund = models.ForeignKey(Fund, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField()

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"

    @property
    def place(self) -> str:
        return place_of(self.file, self.row)


class Edit(models.Model):
    """One value that an import changes in a fund, share class or document, as text."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="edits", db_index=False)
    field = models.CharField(max_length=30, help_text="Such as `fund.house`.")
    row = models.BigIntegerField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "field", "row"], name="one_edit"),)

    def __str__(self) -> str:
        return f"{self.field}: {self.before} → {self.after}"
