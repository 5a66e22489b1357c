from django.db import models

from classifier.constants import DEFAULT_PRECISION
from kiidweb.taxonomy.models import Taxonomy


class AutoAcceptPolicy(models.Model):
    """A taxonomy's auto-accept settings: whether it is on, and its target precision."""

    taxonomy = models.OneToOneField(Taxonomy, models.CASCADE, primary_key=True)
    precision = models.FloatField(default=DEFAULT_PRECISION)
    enabled = models.BooleanField(default=False)
    since = models.DateTimeField(
        null=True, help_text="When auto-accept was last switched on. The audit starts then."
    )
    paused_at = models.DateTimeField(null=True, help_text="When the audit found too many errors.")
    enabled_before_withdrawal = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.taxonomy}, {self.percent}%"

    @property
    def percent(self) -> str:
        return f"{100 * self.precision:g}"

    @property
    def is_paused(self) -> bool:
        return self.enabled and self.paused_at is not None

    @property
    def is_running(self) -> bool:
        return self.enabled and self.paused_at is None
