from django.conf import settings
from django.db import models

from kiidweb.corpus.models.funds import Fund


class Correction(models.Model):
    """A name, a house or an attribute that was changed by hand, for the fund's timeline."""

    fund = models.ForeignKey(Fund, models.CASCADE, related_name="corrections")
    field = models.TextField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    replaced = models.JSONField(
        db_default=[], help_text="For undo: each attribute value's `id`, `before` and `after`."
    )
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False
    )
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.field}: {self.before or 'blank'} → {self.after or 'blank'}"
