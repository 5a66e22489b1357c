from django.db import models

GENERATION = 0
"""The fund id of a special row, whose stamp identifies the saved census.

The other rows list the funds that have changed since that census was saved.
"""


class ChangedFund(models.Model):
    """A fund whose row, labels or outcomes have changed since the census was saved.

    Triggers write these rows: see `census/triggers.py`.
    """

    fund = models.BigAutoField(primary_key=True)
    stamp = models.BigIntegerField(help_text="A random number, which every change replaces.")

    def __str__(self) -> str:
        return f"Fund {self.fund}"
