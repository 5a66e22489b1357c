"""What people do at the desk: which funds they hold, their actions and their comments."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from kiidweb.corpus.models import Changeset, Fund
from kiidweb.taxonomy.models import Taxonomy

MAX_COMMENT_LENGTH = 2000


class Claim(models.Model):
    """A fund that is open on someone's desk, and so is given to nobody else."""

    fund = models.OneToOneField(Fund, models.CASCADE, primary_key=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    until = models.DateTimeField()
    tabs = models.TextField(default="", help_text="The browser tabs that show it, each as `[id]`.")

    def __str__(self) -> str:
        return f"{self.fund}, with {self.user}"


class DeskAction(models.Model):
    """One action at the desk. Undo deletes it, which also deletes the rows that refer to it.

    The browser gives it a unique `token`, so a save that is sent twice takes effect once.
    """

    token = models.CharField(max_length=30, unique=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    queue = models.CharField(max_length=30)
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    changeset = models.ForeignKey(Changeset, models.SET_NULL, null=True, related_name="+")
    confirmed = models.BooleanField(
        default=False, help_text="False for a skip, a comment or a blind answer."
    )
    aside_until = models.DateTimeField(
        null=True, help_text="Until then, the fund is left out of this user's queue."
    )
    text_changed_at = models.DateTimeField(
        null=True, help_text="The fund's `changed_at` that this action cleared, kept for undo."
    )

    class Meta:
        indexes = (models.Index(fields=["user", "queue", "aside_until"], name="set_aside_by_user"),)

    def __str__(self) -> str:
        return f"{self.fund}, by {self.user}"


class Comment(models.Model):
    fund = models.ForeignKey(Fund, models.CASCADE, related_name="comments")
    desk_action = models.ForeignKey(DeskAction, models.CASCADE, related_name="comments")
    text = models.TextField()
    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, null=True, related_name="+")
    for_expert = models.BooleanField(default=False)
    settled_in = models.ForeignKey(DeskAction, models.SET_NULL, null=True, related_name="+")
    answer = models.TextField(blank=True, help_text="The label that settled a question.")
    answer_read = models.BooleanField(default=False)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.text


class ReviewSettings(models.Model):
    """The installation's settings for review. There is a single row."""

    second_opinion_share = models.FloatField(default=0)
    index_file = models.CharField(max_length=100, blank=True)
    index_digest = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return "Review settings"

    @classmethod
    def current(cls) -> "ReviewSettings":
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @classmethod
    def change(cls, **fields: object) -> None:
        cls.objects.update_or_create(pk=1, defaults=fields)
