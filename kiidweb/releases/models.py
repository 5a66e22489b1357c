"""The change feed and webhooks. Releases and clients are in `corpus`, where lower apps see them."""

import base64
import secrets

from django.db import models
from django.utils import timezone

from kiidweb.core.lifecycle import LIVE, Lifecycle
from kiidweb.core.logs import SECRETS


class Feed(models.Model):
    """A single row that the feed's writers lock, so that entries commit in order of id."""

    rules_read = models.TextField(help_text="The taxonomies' versions that every fund was read at.")
    cursor_offset = models.BigIntegerField(db_default=0, help_text="A cursor is this plus an id.")

    def __str__(self) -> str:
        return "The change feed"


class FeedEntry(models.Model):
    """A share class as the export has it, after a change."""

    class Kind(models.TextChoices):
        NEW = "new"
        CHANGED = "changed"
        REMOVED = "removed"
        CLOSED = "closed"
        MERGED = "merged"

    at = models.DateTimeField()
    kind = models.CharField(max_length=10, choices=Kind)
    is_current = models.BooleanField(help_text="The newest entry of a share class that is there.")
    code = models.CharField(max_length=200)
    fund = models.BigIntegerField()
    isin = models.CharField(max_length=12, blank=True)
    name = models.CharField(max_length=300)
    company = models.CharField(max_length=300, blank=True)
    lifecycle = models.TextField(db_default=LIVE)
    classes = models.JSONField()
    sources = models.JSONField()
    before = models.JSONField()

    class Meta:
        verbose_name_plural = "feed entries"
        constraints = (
            models.UniqueConstraint(
                fields=["code"], condition=models.Q(is_current=True), name="one_current_entry"
            ),
        )

    def __str__(self) -> str:
        return f"{self.code} {self.kind}"

    @property
    def lifecycle_cells(self) -> Lifecycle:
        return Lifecycle.parse(self.lifecycle)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Webhook(models.Model):
    class Event(models.TextChoices):
        RELEASE = "release.created", "A release is signed"
        IMPORT = "import.finished", "An import has finished"
        BATCH = "batch.finished", "A batch is done"

    url = models.CharField(max_length=500)
    events = models.JSONField()
    secret = models.CharField(max_length=100, default=new_secret)
    is_gone = models.BooleanField(
        default=False, db_default=False, help_text="It answered 410, and gets no events."
    )

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        """The URL, with any password hidden."""
        return SECRETS.sub("…", self.url)


class WebhookCall(models.Model):
    """One event for one webhook, with every attempt to send it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="calls")
    message_id = models.CharField(max_length=40, help_text="The same in every attempt.")
    event = models.CharField(max_length=40)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.JSONField(default=list, help_text="Each has `at` and `outcome`.")
    created_at = models.DateTimeField(default=timezone.now)
    next_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"{self.event} to {self.webhook}"
