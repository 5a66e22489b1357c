"""A sample as an expert sees it: beside its source, word by word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from augment.flags import Flag
from augment.methods import Method
from augment.sta import bare
from kiidweb.augments.models import Batch, Sample
from kiidweb.augments.selectors.samples import TrainingFold
from kiidweb.core.difference import word_difference
from kiidweb.corpus.models import Document


class Span(NamedTuple):
    kind: str
    text: str
    role: str = ""


@dataclass(frozen=True)
class SampleCard:
    sample: Sample
    label: str
    sources: list[Document]
    source_spans: list[Span]
    sample_spans: list[Span]
    objection: str

    @property
    def flags(self) -> list[tuple[str, str]]:
        return [(flag.label, self.sample.flags[flag]) for flag in Flag if flag in self.sample.flags]


def cards_of(batch: Batch, samples: Sequence[Sample]) -> list[SampleCard]:
    fold = TrainingFold(batch.taxonomy, among={i for sample in samples for i in sample.fund_ids})
    wanted = {document_id for sample in samples for _, document_id in sample.sources}
    documents = Document.objects.select_related("fund").in_bulk(wanted)
    cards = []
    for sample in samples:
        sources = [documents[pk] for _, pk in sample.sources if pk in documents]
        pieces = word_difference(sources[0].text if sources else "", sample.text)
        before = [Span(*piece) for piece in pieces if piece.kind != "added"]
        if sample.method == Method.STA:
            before = _with_roles(before, batch.roles.get(sample.category, {}))
        after = [Span(*piece) for piece in pieces if piece.kind != "removed"]
        label = fold.rules.follow(sample.category) or sample.category
        objection = fold.objection(sample.category, sample.sources)
        cards.append(SampleCard(sample, str(label), sources, before, after, objection))
    return cards


def _with_roles(spans: Sequence[Span], roles: Mapping[str, str]) -> list[Span]:
    words = ((span.kind, word) for span in spans for word in span.text.split())
    return [Span(kind, word, roles.get(bare(word), "")) for kind, word in words]
