from django.conf import settings
from django.db import models

MAX_PHRASE_LENGTH = 200


class Phrase(models.Model):
    """Words that name concepts of the gazetteer. With no concept, they mean nothing."""

    text = models.CharField(max_length=MAX_PHRASE_LENGTH)
    key = models.TextField(unique=True, help_text="Without case, accents or punctuation.")
    concepts = models.JSONField(default=list)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ("key",)

    def __str__(self) -> str:
        return f"“{self.text}” means {', '.join(self.concepts) or 'nothing'}"
