"""The card on which an expert compares a sample with its source, word by word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from augment.flags import Flag
from augment.methods import Method
from augment.sta import bare
from kiidweb.augments.models import AugmentBatch, StoredSample
from kiidweb.augments.selectors.samples import TrainingFold
from kiidweb.core.difference import word_difference
from kiidweb.corpus.models import Document


class DiffSpan(NamedTuple):
    kind: str
    text: str
    role: str = ""


@dataclass(frozen=True)
class SampleCard:
    sample: StoredSample
    label: str
    sources: list[Document]
    source_spans: list[DiffSpan]
    sample_spans: list[DiffSpan]
    objection: str

    @property
    def flags(self) -> list[tuple[str, str]]:
        return [(flag.label, self.sample.flags[flag]) for flag in Flag if flag in self.sample.flags]


def cards_of(batch: AugmentBatch, samples: Sequence[StoredSample]) -> list[SampleCard]:
    fold = TrainingFold(batch.taxonomy, among={i for sample in samples for i in sample.fund_ids})
    wanted = {document_id for sample in samples for _, document_id in sample.sources}
    documents = Document.objects.select_related("fund").in_bulk(wanted)
    cards = []
    for sample in samples:
        sources = [documents[pk] for _, pk in sample.sources if pk in documents]
        source = sources[0].text if sources else ""
        pieces = word_difference(source, sample.text)
        before = [DiffSpan(*piece) for piece in pieces if piece.kind != "added"]
        if sample.method == Method.STA:
            before = _with_roles(before, batch.roles.get(sample.category, {}))
        after = [DiffSpan(*piece) for piece in pieces if piece.kind != "removed"]
        if sample.method == Method.DEFINITION:  # Its source was only an example of style.
            before, after = [DiffSpan("same", source)], [DiffSpan("same", sample.text)]
        label = fold.rules.follow(sample.category) or sample.category
        objection = fold.objection(sample.category, sample.sources, sample.method)
        cards.append(SampleCard(sample, str(label), sources, before, after, objection))
    return cards


def _with_roles(spans: Sequence[DiffSpan], roles: Mapping[str, str]) -> list[DiffSpan]:
    words = ((span.kind, word) for span in spans for word in span.text.split())
    return [DiffSpan(kind, word, roles.get(bare(word), "")) for kind, word in words]
