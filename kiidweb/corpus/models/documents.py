from django.db import models


class LanguageOrder(models.Model):
    """The team's order of languages, among which a fund's text is chosen. The newest row counts."""

    languages = models.JSONField(default=list)

    def __str__(self) -> str:
        return ", ".join(self.languages)


class RecognisedPage(models.Model):
    """What OCR read on a page of a stored PDF, with the place of each line."""

    pdf = models.CharField(max_length=100, help_text="As a document's `original` names it.")
    number = models.PositiveSmallIntegerField()
    layer = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["pdf", "number"], name="one_reading_a_page"),
        )

    def __str__(self) -> str:
        return f"Page {self.number} of {self.pdf}"
