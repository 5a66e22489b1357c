from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class JobQueue(models.TextChoices):
    """The queues. Each has its own worker, so that a long job never delays a short one."""

    INTERACTIVE = "interactive"  # Someone is waiting for the answer, so models stay loaded.
    BULK = "bulk"  # Imports, exports and upkeep.
    SCORING = "scoring"  # Refits and suggestions.
    TRAINING = "training"  # Anything that can take many minutes.


class Job(models.Model):
    """A piece of background work. All its state is in this row; the broker only wakes a worker."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=100, help_text="A key of `HANDLERS` in `jobs/kinds.py`.")
    arguments = models.JSONField(default=dict)
    title = models.TextField()
    queue = models.CharField(max_length=20, choices=JobQueue)
    key = models.CharField(
        max_length=200, blank=True, help_text="Jobs with the same key never run at the same time."
    )
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveSmallIntegerField(default=0)
    cancel_requested = models.BooleanField(default=False)
    foreground = models.BooleanField(default=False, help_text="A command runs it, not a worker.")
    host = models.CharField(max_length=255, blank=True)
    pid = models.PositiveIntegerField(null=True)

    progress = models.FloatField(default=0)
    step = models.TextField(blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    dispatched_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("-pk",)
        indexes = (models.Index(fields=["state", "key"]),)
        constraints = (
            models.UniqueConstraint(
                fields=["key"],
                condition=models.Q(state="running") & ~models.Q(key=""),
                name="one_running_job_per_key",
            ),
        )

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:job", args=[self.pk])

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)

    @property
    def seconds(self) -> float | None:
        if self.started_at is None:
            return None
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds()

    @property
    def seconds_left(self) -> float | None:
        if self.state != self.State.RUNNING or self.progress < 0.01 or not self.seconds:
            return None
        return self.seconds * (1 - self.progress) / self.progress


class Worker(models.Model):
    """When a worker last reported that it is alive, for `doctor` and the jobs page."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=20, choices=JobQueue)
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name
