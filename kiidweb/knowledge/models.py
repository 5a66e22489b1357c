from django.conf import settings
from django.db import models

from kiidweb.taxonomy.models import Taxonomy

MAX_PHRASE_LENGTH = 200


class Phrase(models.Model):
    """Words that an expert mapped to concepts. With no concepts, the model ignores the words."""

    text = models.CharField(max_length=MAX_PHRASE_LENGTH)
    key = models.TextField(unique=True, help_text="Without case, accents or punctuation.")
    concepts = models.JSONField(default=list)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ("key",)

    def __str__(self) -> str:
        return f"“{self.text}” means {', '.join(self.concepts) or 'nothing'}"


class ClassCorrection(models.Model):
    """An expert's statement of what a class means, which overrides its name and definition."""

    taxonomy = models.ForeignKey(Taxonomy, models.CASCADE, related_name="+")
    category = models.TextField(help_text="The class's key.")
    means = models.CharField(max_length=MAX_PHRASE_LENGTH, blank=True)
    is_catch_all = models.BooleanField(default=False)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["taxonomy", "category"], name="one_correction"),
        )

    def __str__(self) -> str:
        return f"{self.category} means {self.means}"
