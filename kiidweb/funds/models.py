from django.conf import settings
from django.db import models


class TableLayout(models.Model):
    """A user's columns in the funds table. A new taxonomy, which is in neither list, is shown."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    shown = models.JSONField(help_text="The columns' keys, in their order.")
    hidden = models.JSONField()

    def __str__(self) -> str:
        return f"The columns of {self.user}"
