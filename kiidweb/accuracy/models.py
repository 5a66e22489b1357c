from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from kiidweb.accounts.models import optional_user
from kiidweb.corpus.models import UNSTATED, Document, Proposal, Release, ReleasedTaxonomy
from kiidweb.corpus.selectors.history import UNSTATED_NAME


class AccuracySample(models.Model):
    """Delivered classes drawn at random from a release, to measure its accuracy.

    A release can have only one sample, so that nobody can draw several and report the best.
    """

    release = models.OneToOneField(Release, models.CASCADE, related_name="accuracy_sample")
    population = models.PositiveIntegerField(
        help_text="How many delivered classes the sample was drawn from."
    )
    drawn_by = optional_user()
    drawn_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, help_text="A finished sample never changes.")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"The accuracy sample of {self.release}"

    def get_absolute_url(self) -> str:
        return reverse("accuracy:sample", args=[self.release_id])


class SampledClass(models.Model):
    """One fund's class in one taxonomy. Class keys refer to the rules frozen in the release."""

    class Verdict(models.TextChoices):
        RIGHT = "right"
        WRONG = "wrong"
        UNVERIFIABLE = "unverifiable"  # The fund's documents do not say.

    sample = models.ForeignKey(AccuracySample, models.CASCADE, related_name="items")
    code = models.CharField(max_length=200)
    name = models.CharField(max_length=300)
    company = models.CharField(max_length=300, blank=True)
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="+")
    taxonomy_key = models.CharField(max_length=20, help_text="The taxonomy's id in the release.")
    delivered = models.TextField()
    source = models.CharField(max_length=10)
    deciders = models.ManyToManyField(
        settings.AUTH_USER_MODEL, related_name="+", help_text="Who decided or approved the class."
    )

    holder = optional_user("The user who was last asked to check this class.")
    checked_by = optional_user()
    answer = models.TextField(
        blank=True, help_text="The checker's class, chosen without seeing the delivered one."
    )
    settled_by = optional_user("The expert who settled a disagreement.")
    right_answer = models.TextField(blank=True)
    comment = models.TextField(blank=True)
    verdict = models.CharField(max_length=12, choices=Verdict, blank=True)
    correction = models.ForeignKey(Proposal, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("pk",)
        verbose_name_plural = "sampled classes"

    def __str__(self) -> str:
        return f"{self.taxonomy.name} of {self.name or self.code}"

    @property
    def taxonomy(self) -> ReleasedTaxonomy:
        return self.sample.release.taxonomies[self.taxonomy_key]

    @property
    def delivered_name(self) -> str:
        return self._named(self.delivered)

    @property
    def answer_name(self) -> str:
        return self._named(self.answer)

    @property
    def right_answer_name(self) -> str:
        return self._named(self.right_answer)

    def _named(self, key: str) -> str:
        return UNSTATED_NAME if key == UNSTATED else self.taxonomy.written(key)
