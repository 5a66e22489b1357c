from hashlib import sha256
from typing import Any, TypeVar, cast

from django.conf import settings
from django.db import models
from django.db.models.functions import Length, Lower
from django.db.models.lookups import GreaterThan
from django.urls import reverse

from classifier.constants import BY_TEXT, Fold
from kiidweb.accounts.models import optional_user
from kiidweb.core.lifecycle import LIVE, Lifecycle
from kiidweb.readers.sheets.cleaning import wording

PROVENANCE = ("original", "page", "type", "date", "isins", "recognised")

M = TypeVar("M", bound=models.Model)


class LiveFunds(models.Manager["Fund"]):
    def get_queryset(self) -> models.QuerySet["Fund"]:
        return super().get_queryset().filter(state=Fund.State.LIVE)

    def are_split_by_text(self) -> bool:
        """Whether the folds are split by text, as they all are when there are too few houses."""
        return (self.values_list("group", flat=True).first() or "").startswith(BY_TEXT)


class Imported(models.Model):
    """A row that an import may have staged. Imports lie above the corpus, so this is a plain id."""

    import_id = models.BigIntegerField(null=True, help_text="The import that staged it.")
    import_key = models.PositiveIntegerField(null=True, help_text="Its number in that import.")

    class Meta:
        abstract = True


class OfAFund(models.Manager[M]):
    """Leaves out the rows that an import has staged for a stored fund, which have none yet."""

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(fund__isnull=False)


def _fund_once_published(related_name: str) -> "models.ForeignKey[Fund, Fund]":
    field: Any = models.ForeignKey(Fund, models.CASCADE, null=True, related_name=related_name)
    return cast("models.ForeignKey[Fund, Fund]", field)


class Fund(Imported):
    """What gets labelled. `objects` holds the live funds, and `every` the others too."""

    class State(models.TextChoices):
        STAGED = "staged"  # Unseen: an import is still bringing it.
        LIVE = "live"
        WAITING = "waiting"  # It has no text yet.
        CLOSED = "closed"  # All its share classes are. It is delivered, and in no queue.
        ARCHIVED = "archived"
        MERGED = "merged"  # Its share classes went to another fund.

    name = models.CharField(max_length=300)
    house = models.CharField(max_length=300, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.LIVE)
    policy = models.ForeignKey("Document", models.SET_NULL, null=True, related_name="+")
    excerpt = models.ForeignKey("Document", models.SET_NULL, null=True, related_name="+")
    changed_at = models.DateTimeField(null=True, help_text="A new text is waiting for review.")

    name_by = optional_user("Who gave it its name by hand.")
    house_by = optional_user("Who gave it its house by hand.")
    archived_by = optional_user("Who last archived it.")
    corrected_at = models.DateTimeField(null=True, help_text="By a person, labels aside.")

    stated_fold = models.CharField(
        max_length=10, blank=True, help_text="What a `split` column said."
    )
    group = models.CharField(max_length=320, blank=True)
    fold = models.CharField(max_length=10, blank=True)

    objects = LiveFunds()
    every = models.Manager()

    class Meta:
        default_manager_name = "every"
        indexes = (
            models.Index(Lower("name"), name="fund_by_name"),
            models.Index(Lower("house"), Lower("name"), name="fund_by_house"),
            models.Index(fields=["house"]),
            models.Index(
                Lower("name"), name="archived_by_name", condition=models.Q(state="archived")
            ),
            models.Index(
                Lower("name"), name="changed_by_name", condition=models.Q(changed_at__isnull=False)
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("funds:fund", args=[self.pk])

    @staticmethod
    def side_of(group: str, fold: str) -> str:
        """Return a fold as the `split` column shows it. Folds split by text divide a house."""
        if not fold or group.startswith(BY_TEXT):
            return ""
        return Fold.TEST.value if fold == Fold.TEST else Fold.TRAIN.value

    @classmethod
    def state_in_use(cls, *, has_text: bool) -> str:
        """The state of a fund that is not closed, archived or merged."""
        return (cls.State.LIVE if has_text else cls.State.WAITING).value

    @property
    def has_text(self) -> bool:
        """Whether the fund has a policy or an excerpt. Every live fund does."""
        return bool(self.policy_id or self.excerpt_id)

    @property
    def document(self) -> "Document":
        """The text to read: the policy or, failing that, the excerpt."""
        document = self.policy or self.excerpt
        assert document is not None
        return document


class RoughCode(models.Func):
    """An id in lower case and without zeros. Its index finds ids that a spreadsheet has changed."""

    template = "replace(lower(%(expressions)s), '0', '')"

    @staticmethod
    def of(code: str) -> str:
        return code.casefold().replace("0", "")


class ByteLength(models.Func):
    function = "octet_length"
    output_field = models.IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="length(CAST(%(expressions)s AS blob))")


CODE_IS_NOT_ASCII = models.Q(GreaterThan(ByteLength("code"), Length("code")))
"""`RoughCode` may miss such an id, because SQLite knows the lower case of no other letters."""


class ShareClass(Imported):
    """One of a fund's ids, under the name that it came with."""

    fund = _fund_once_published("share_classes")
    code = models.CharField(max_length=200, unique=True)
    name = models.CharField(max_length=300)
    isin = models.CharField(max_length=12, blank=True, db_index=True)
    lifecycle = models.TextField(db_default=LIVE, default=LIVE, help_text="A `Lifecycle`.")
    lifecycle_by = models.TextField(
        blank=True, db_default="", default="", help_text="Who closed or reopened it by hand."
    )

    objects = OfAFund()
    every = models.Manager()

    class Meta:
        ordering = ("pk",)
        verbose_name_plural = "share classes"
        indexes = (
            models.Index(Lower("code"), name="code_in_any_case"),
            models.Index(RoughCode("code"), name="code_roughly"),
            models.Index(
                fields=["fund", "code"], condition=CODE_IS_NOT_ASCII, name="code_not_ascii"
            ),
        )

    def __str__(self) -> str:
        return self.code

    @property
    def is_live(self) -> bool:
        return self.lifecycle == LIVE

    @property
    def lifecycle_cells(self) -> Lifecycle:
        return Lifecycle.parse(self.lifecycle)


class Document(Imported):
    """A text of a fund. It never changes: a new text is a new version."""

    class Kind(models.TextChoices):
        POLICY = "policy"
        EXCERPT = "excerpt"

    fund = _fund_once_published("documents")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.POLICY)
    version = models.PositiveIntegerField(default=1)
    language = models.CharField(max_length=8, blank=True)
    digest = models.CharField(max_length=32)
    original = models.CharField(max_length=100, blank=True, help_text="The stored PDF.")
    page = models.PositiveSmallIntegerField(null=True)
    type = models.CharField(
        max_length=12, blank=True, db_default="", default="", help_text="Of a PDF, once known."
    )
    date = models.CharField(
        max_length=10, blank=True, db_default="", default="", help_text="Its own, as YYYY-MM-DD."
    )
    isins = models.TextField(
        blank=True,
        db_default="",
        default="",
        help_text="Those that it is for, with spaces between.",
    )
    recognised = models.BooleanField(db_default=False, default=False, help_text="Read by OCR.")
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        help_text="Who corrected it; an import leaves this blank.",
    )
    text = models.TextField()

    objects = OfAFund()
    every = models.Manager()

    class Meta:
        indexes = (
            models.Index(fields=["language", "fund"]),
            models.Index(fields=["digest"], name="document_by_digest"),
        )

    def __str__(self) -> str:
        return f"{self.kind}, version {self.version}"

    @property
    def title(self) -> str:
        if self.created_by_id:
            return "Corrected text"
        if not self.original:
            return "Excerpt" if self.kind == self.Kind.EXCERPT else "Sheet"
        return self.type[:1].upper() + self.type[1:] if self.type not in ("", "other") else "PDF"

    @property
    def provenance(self) -> dict[str, Any]:
        """The fields that say where the text came from. A correction copies them."""
        return {name: getattr(self, name) for name in PROVENANCE}

    @staticmethod
    def digest_of(text: str) -> str:
        """Return a hash that ignores case, spacing, and the kind of quote or dash."""
        return sha256(wording(text).casefold().encode()).hexdigest()[:32]
