from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.models.labels import Changeset
from kiidweb.jobs.models import Job
from kiidweb.readers.sheets.table import place_of


class Import(models.Model):
    """Files that are previewed, applied and undone together. `job` is the latest such step."""

    class State(models.TextChoices):
        DRAFT = "draft", "Not imported yet"
        APPLIED = "applied", "Imported"
        UNDONE = "undone"

    class Kind(models.TextChoices):
        FILES = "files"
        DOCUMENT = "document", "A document from the queue"
        REREADING = "rereading", "Stored PDFs, read again"

    name = models.CharField(max_length=300)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FILES)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_demo = models.BooleanField(default=False)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    applied_at = models.DateTimeField(null=True)

    upload = models.CharField(
        max_length=100,
        blank=True,
        help_text="The stored folder of uploaded files, until they are imported.",
    )
    files = models.JSONField(default=list, help_text="The names of the uploaded files.")
    passed_over = models.JSONField(
        default=list, help_text="The names of a folder's files that were not read."
    )
    encoding = models.CharField(max_length=40, blank=True, default="")
    source = models.CharField(
        max_length=100, blank=True, help_text="Who sent it, if the files' names do not say."
    )
    sheet = models.CharField(max_length=100, blank=True)
    chosen = models.JSONField(default=dict, help_text="The user's mapping. The rest is guessed.")
    chosen_by_table = models.JSONField(
        default=dict, help_text="Mappings by their headings' signature."
    )
    extracts = models.TextField(
        blank=True, help_text="What its PDFs said, so that each is read once."
    )
    originals = models.JSONField(default=list, help_text="The PDFs that it stored.")

    layout = models.JSONField(
        default=dict,
        help_text="For the preview: `sheets`, `encoding`, `tables` and `documents`, and the "
        "first table's `columns` and `mapping`.",
    )
    counts = models.JSONField(default=dict)
    notes = models.JSONField(default=list)

    changeset = models.ForeignKey(Changeset, models.SET_NULL, null=True, related_name="+")
    fund_ids = models.JSONField(
        default=list, help_text="The funds of all its rows, from which a work batch can be made."
    )
    new_taxonomies = models.JSONField(
        default=list, help_text="The ids of the taxonomies that the import added."
    )
    new_classes = models.JSONField(
        default=dict, help_text="The keys of the classes that the import added, by taxonomy id."
    )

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
    """A row or value that an import left out, or that its undo did not restore."""

    class Kind(models.TextChoices):
        REJECTED = "rejected"
        CONFLICT = "conflict"
        REPEAT = "repeat", "Older than ours"
        PASSED_OVER = "skipped", "Passed over"
        DISPUTED = "disputed", "Annotators disagree"
        STAYED = "stayed", "Not restored"

    class Settled(models.TextChoices):
        KEPT = "kept", "Kept ours"
        TAKEN = "taken", "Took the file's"
        REPLACED = "replaced", "Ours was changed since"

    batch = models.ForeignKey(Import, models.CASCADE, related_name="remarks")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.TextField(blank=True)
    row = models.PositiveIntegerField(null=True)
    fund = models.ForeignKey(Fund, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField()

    code = models.CharField(max_length=200, blank=True, default="", help_text="The row's id.")
    field = models.TextField(blank=True, default="", help_text="Blank unless it can be settled.")
    offer = models.JSONField(default=dict, help_text="The values `ours` and `theirs`.")
    settled = models.CharField(max_length=10, choices=Settled, blank=True, default="")
    settled_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    changeset = models.ForeignKey(
        Changeset,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The changeset that saved the file's label, if that was taken.",
    )

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason

    @property
    def place(self) -> str:
        return place_of(self.file, self.row)

    @property
    def is_open(self) -> bool:
        return bool(self.field) and not self.settled


class Change(models.Model):
    """One field that an import changes in a stored fund, as its preview shows it."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    file = models.TextField(blank=True)
    row = models.PositiveIntegerField(null=True)
    code = models.CharField(max_length=200)
    fund = models.ForeignKey(Fund, models.SET_NULL, null=True, related_name="+")
    field = models.TextField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.field} of {self.code}: “{self.before}” → “{self.after}”"


class Statement(models.Model):
    """What one source sent in an import. Its `rows` hold the values."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="statements")
    source = models.CharField(
        max_length=120,
        db_index=True,
        help_text="For a sheet, the signature of its headings, a space and its sender.",
    )
    fields = models.JSONField(default=list, help_text="What each of a row's values is for.")
    mapping = models.JSONField(
        null=True, help_text="The column mapping, if a person chose any part of it."
    )

    def __str__(self) -> str:
        return f"{self.source} in {self.batch}"


class StatementRow(models.Model):
    """A share class's values that differ from what the same source sent the time before."""

    statement = models.ForeignKey(Statement, models.CASCADE, related_name="rows")
    code = models.CharField(max_length=200, help_text="The share class's id.")
    news = models.TextField(
        help_text="A JSON list, with a blank for a field that has no new value."
    )

    class Meta:
        indexes = (models.Index(fields=["code"], name="statement_row_by_code"),)

    def __str__(self) -> str:
        return f"{self.code} in {self.statement}"


class Edit(models.Model):
    """One value that an import changes, as text, so that it can be taken back."""

    class Field(models.TextChoices):
        """These values are stored, so never rename one. A new format needs a new version number."""

        STATE = "fund state, v1"
        NAME = "fund name, v1"
        HOUSE = "house, v1"
        STATED_FOLD = "stated fold, v1"
        GROUP = "fold group, v1"
        FOLD = "fold, v1"
        POLICY = "current policy, v1"
        EXCERPT = "current excerpt, v1"
        SHARE_CLASS_FUND = "fund of share class, v1"
        SHARE_CLASS_ID = "id, v1"
        SHARE_CLASS_NAME = "share class name, v1"
        SHARE_CLASS_ISIN = "isin, v1"
        DOCUMENT_FUND = "fund of document, v1"
        ATTRIBUTE_TEXT = "attribute text, v1"
        ATTRIBUTE_NUMBER = "attribute number, v1"
        ATTRIBUTE_PAGE = "attribute page, v1"
        ATTRIBUTE_SENTENCE = "attribute sentence, v1"
        ATTRIBUTE_BY = "attribute author, v1"
        NAME_BY = "author of fund name, v1"
        HOUSE_BY = "author of house, v1"
        CHANGED_AT = "text changed at, v1"
        CORRECTED_AT = "corrected at, v1"
        SHARE_CLASS_DELETED = "deleted share class, v1"
        DOCUMENT_TYPE = "document type, v1"
        DOCUMENT_DATE = "document date, v1"
        DOCUMENT_ISINS = "document isins, v1"
        LIFECYCLE = "lifecycle, v1"
        LIFECYCLE_BY = "author of lifecycle, v1"

    batch = models.ForeignKey(Import, models.CASCADE, related_name="edits", db_index=False)
    field = models.CharField(max_length=30)
    row = models.BigIntegerField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "field", "row"], name="one_edit"),)

    def __str__(self) -> str:
        return f"{self.field}: {self.before} → {self.after}"


class WatchedFile(models.Model):
    """A file that was seen in a watched folder, and what became of it."""

    class Outcome(models.TextChoices):
        IMPORTED = "imported"
        REFUSED = "refused"
        REPEATED = "repeated", "Imported before"

    name = models.TextField()
    stamp = models.CharField(max_length=50, help_text="The file's size and modification time.")
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.TextField(blank=True)
    batch = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"{self.get_outcome_display()}: {self.name}. {self.reason}".strip()


class QueuedDocuments(models.QuerySet["QueuedDocument"]):
    def imported(self) -> "QueuedDocuments":
        """Return the documents of applied imports.

        Those of drafts and undone imports are hidden.
        """
        return self.filter(batch__state=Import.State.APPLIED)

    def waiting(self) -> "QueuedDocuments":
        """Return the unsettled documents, except checks of a fund that has been merged away."""
        stored = Document.objects.filter(original=OuterRef("original"), page=OuterRef("page"))
        merged = Q(fund__state=Fund.State.MERGED)
        is_merged_away = Exists(stored.filter(merged)) & ~Exists(stored.exclude(merged))
        is_check = Q(kind=QueuedDocument.Kind.DOUBTFUL)
        return self.imported().filter(settled="").exclude(is_check & is_merged_away)


class QueuedDocument(models.Model):
    """A PDF, or one fund's part of it, that needs a person."""

    class Kind(models.TextChoices):
        REFUSED = "refused", "Its policy"
        DOUBTFUL = "doubtful", "A check"
        MATCH = "match", "Its fund"

    class Settled(models.TextChoices):
        COMPLETED = "completed"
        DISMISSED = "dismissed"

    batch = models.ForeignKey(Import, models.CASCADE, related_name="queued")
    kind = models.CharField(max_length=10, choices=Kind)
    file = models.TextField()
    original = models.CharField(max_length=100, help_text="The stored PDF.")
    page = models.PositiveSmallIntegerField()
    reason = models.TextField()
    found = models.JSONField(help_text="What was read from it.")
    candidates = models.JSONField(
        default=list, help_text="Share class ids of the funds that the document may belong to."
    )
    settled = models.CharField(max_length=10, choices=Settled, blank=True)
    settled_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    fund = models.ForeignKey(Fund, models.SET_NULL, null=True, related_name="+")
    completion = models.OneToOneField(
        Import,
        models.SET_NULL,
        null=True,
        related_name="completed_document",
        help_text="The import that added the document to its fund.",
    )

    objects = QueuedDocuments.as_manager()

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.found["name"] or self.file
