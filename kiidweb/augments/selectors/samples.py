"""Which funds samples may be made from, and which samples may be trained on."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from augment.methods import Method
from augment.samples import Original
from classifier.constants import FEWEST_TO_LEARN, Fold
from kiidweb.augments.models import AugmentBatch, SampleStatus, StoredSample
from kiidweb.corpus.models import Document, Label
from kiidweb.corpus.selectors.labels import trusted
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules


class UsableSample(NamedTuple):
    id: int
    policy: str
    category: str
    fund_ids: list[int]
    paraphrase: bool
    name: str


class TrainingFold:
    """A taxonomy's current labelled training funds. Samples may be made only from these."""

    def __init__(self, taxonomy: Taxonomy, among: Collection[int] | None = None) -> None:
        self.rules = taxonomy.rules
        labels = training_labels(taxonomy)
        if among is not None:
            labels = labels.filter(fund__in=among)
        text = Coalesce("fund__policy", "fund__excerpt")
        rows = labels.values_list("fund", "category", text, "fund__name")
        self.classes: dict[int, str] = {}
        self.documents: dict[int, int] = {}
        self.names: dict[int, str] = {}
        for fund_id, key, document_id, name in rows.order_by("fund"):
            if live := live_key(self.rules, key):
                self.classes[fund_id], self.documents[fund_id] = live, document_id
                self.names[fund_id] = name
        keys = {*self.classes.values(), *(category.key for category in self.rules.classes)}
        self.keys = {self.rules.name_of(key): key for key in keys}
        by_name = Counter(map(self.rules.name_of, self.classes.values()))
        self.sizes = {name: size for name, size in by_name.items() if size >= FEWEST_TO_LEARN}
        self.too_small = {name: size for name, size in by_name.items() if size < FEWEST_TO_LEARN}

    def originals(self) -> list[Original]:
        """Return the funds of the classes that are large enough to learn, labelled by name."""
        texts = Document.objects.only("text", "language").in_bulk(self.documents.values())
        return [
            Original(fund_id, text.text, name, text.language, self.names[fund_id])
            for fund_id, key in self.classes.items()
            if (name := self.rules.name_of(key)) in self.sizes
            and (text := texts.get(self.documents[fund_id]))
        ]

    def objection(self, category: str, sources: Sequence[Sequence[int]], method: str) -> str:
        """Return why a sample can no longer be used, or a blank if it can."""
        current, is_invented = live_key(self.rules, category), Method(method).invents
        if is_invented and not current:
            return "The class that this sample was made for has been split or dropped."
        for fund_id, document_id in sources:
            if fund_id not in self.classes:
                return (
                    "A fund that this sample was made from is no longer a labelled training fund."
                )
            # An invented fund takes its wording from its source, but not its class.
            if not is_invented and self.classes[fund_id] != current:
                return "A fund that this sample was made from has been relabelled."
            if self.documents[fund_id] != document_id:
                return "A fund that this sample was made from has a new text."
        return ""


def training_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    return trusted(taxonomy).filter(fund__fold=Fold.TRAIN)


def live_key(rules: Rules, key: str) -> str:
    """Return the class that a stored key means today, or a blank if it was split or dropped."""
    category = rules.resolve(key)
    return category.key if category and category.is_live else ""


def current_name(rules: Rules, key_or_name: str) -> str:
    """Return today's name of a class that may have been renamed or merged since it was stored."""
    category = rules.follow(key_or_name) or rules.follow(rules.find(key_or_name))
    return category.name if category else key_or_name


def stored_keys(batch: AugmentBatch) -> dict[str, list[str]]:
    """Group the class keys of a batch's samples by the key that they lead to after merges."""
    grouped = defaultdict(list)
    for key in batch.samples.order_by("category").values_list("category", flat=True).distinct():
        category = batch.taxonomy.rules.follow(key)
        grouped[category.key if category else key].append(key)
    return dict(grouped)


def usable_samples(taxonomy: Taxonomy) -> list[UsableSample]:
    """Return the samples that recipes train on.

    They are approved, their batch is switched on, and their source funds have not changed.
    """
    return _still_usable(
        taxonomy, StoredSample.objects.filter(batch__taxonomy=taxonomy, batch__switched_on=True)
    )


def approved_samples(batch: AugmentBatch) -> list[UsableSample]:
    """Return the samples that a batch would add to training if it were switched on."""
    return _still_usable(batch.taxonomy, batch.samples.all())


def _still_usable(taxonomy: Taxonomy, samples: QuerySet[StoredSample]) -> list[UsableSample]:
    approved = list(samples.filter(status=SampleStatus.APPROVED).defer("flags", "point"))
    if not approved:
        return []
    fold = TrainingFold(taxonomy)
    return [
        UsableSample(
            s.pk,
            s.text,
            live_key(fold.rules, s.category),
            s.fund_ids,
            Method(s.method).paraphrases,
            s.name,
        )
        for s in approved
        if not fold.objection(s.category, s.sources, s.method)
    ]


def digest_of(samples: Sequence[UsableSample]) -> str:
    """Return a hash of the samples, to tell whether they have changed since a trial."""
    return sha256(repr(samples).encode()).hexdigest()


def live_batches() -> QuerySet[AugmentBatch]:
    batches = AugmentBatch.objects.filter(taxonomy__state=Taxonomy.State.LIVE)
    return batches.select_related("taxonomy", "job", "by").defer("plan", "roles", "projection")


def visible_samples() -> QuerySet[StoredSample]:
    return StoredSample.objects.filter(
        batch__ready=True, batch__taxonomy__state=Taxonomy.State.LIVE
    )


def undecided_and_unflagged(
    samples: QuerySet[StoredSample], *, noised_only: bool = False
) -> QuerySet[StoredSample]:
    samples = samples.filter(status=SampleStatus.PENDING, flagged=False, similarity__isnull=False)
    others = [method for method in Method if method.paraphrases or method.invents]
    return samples.exclude(method__in=others) if noised_only else samples


def with_flag(samples: QuerySet[StoredSample], flag: str) -> QuerySet[StoredSample]:
    """Filter samples by a flag's name, by "any" or by "none". A blank keeps them all."""
    if flag in ("any", "none"):
        return samples.filter(flagged=flag == "any")
    return samples.filter(flags__has_key=flag) if flag else samples


@dataclass(frozen=True)
class SampleTally:
    made: int
    pending: int
    approved: int
    rejected: int
    with_flags: int
    unused: int
    """How many approved samples cannot be trained on, because their class or source has changed."""


def tally(batch: AugmentBatch) -> SampleTally:
    counts = {status.value: Count("pk", filter=Q(status=status)) for status in SampleStatus}
    flagged = Count("pk", filter=Q(flagged=True))
    totals = batch.samples.aggregate(made=Count("pk"), with_flags=flagged, **counts)
    return SampleTally(**totals, unused=len(unused_sample_ids(batch)))


def unused_sample_ids(batch: AugmentBatch) -> list[int]:
    """Return the approved samples that cannot be trained on, as their class or source changed."""
    approved = batch.samples.filter(status=SampleStatus.APPROVED)
    samples = approved.only("batch", "category", "sources", "method")
    fold = TrainingFold(batch.taxonomy, among={pk for each in samples for pk in each.fund_ids})
    return [s.pk for s in samples if fold.objection(s.category, s.sources, s.method)]
