"""Finding where a fund's name and sentences mention concepts."""

from collections.abc import Sequence
from itertools import islice

from augment.samples import Original
from augment.swap.changes import ConceptSpan, MarkedFund, MarkedText
from classifier.prior.facets import narrowest
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.passages import Passages
from classifier.reading.roles import MentionRole
from classifier.reading.sentences import sentences
from classifier.reading.tokens import TOKEN

NOUNS = {"hint:companies", "asset:equity", "asset:bond"}
"""A phrase that ends in one of these, such as "corporate bonds", is marked as two mentions."""


def mark_funds(funds: Sequence[Original], gazetteer: Gazetteer) -> list[MarkedFund]:
    policies = [_whole_sentences(fund.policy) for fund in funds]
    marked = iter(mark([sentence for policy in policies for sentence in policy], gazetteer))
    names = mark([fund.name for fund in funds], gazetteer, are_names=True)
    return [
        MarkedFund(fund, name, list(islice(marked, len(policy))))
        for fund, name, policy in zip(funds, names, policies, strict=True)
    ]


def mark(
    texts: Sequence[str], gazetteer: Gazetteer, *, are_names: bool = False
) -> list[MarkedText]:
    read = Passages.read(texts, gazetteer, are_names=are_names)
    named, spans = read.named, [m.span() for text in texts for m in TOKEN.finditer(text)]
    found: dict[tuple[int, int, bool], set[str]] = {}
    for concept, role, first, last in zip(
        named.ids, named.roles, named.first, named.last, strict=True
    ):
        is_aside = role in (MentionRole.MINOR, MentionRole.EXCLUDED)
        found.setdefault((first, last, is_aside), set()).add(named.concepts[concept])

    mentions: list[list[ConceptSpan]] = [[] for _ in texts]
    for (first, last, is_aside), concepts in sorted(found.items()):
        row = read.tokens.rows[first]
        text, own = texts[row], frozenset(narrowest(concepts))
        (start, _), (last_start, end) = spans[first], spans[last]
        noun = NOUNS.intersection(gazetteer.phrases.get(text[last_start:end].lower(), ()))
        if first < last and noun and (noun < own or "hint:companies" in noun):
            mentions[row].append(ConceptSpan(start, spans[last - 1][1], own - noun, is_aside))
            start, own = last_start, frozenset(noun)
        # The last full stop of "U.S." belongs to the mention, unless it also ends the sentence.
        if "." in text[start:end] and text[end:].startswith(".") and text[end + 1 :]:
            end += 1
        mentions[row].append(ConceptSpan(start, end, own, is_aside))
    return [MarkedText(text, own) for text, own in zip(texts, mentions, strict=True)]


def _whole_sentences(policy: str) -> list[str]:
    """Undo the cuts at line ends and in long sentences, so that no half sentence is left over."""
    whole: list[str] = []
    for piece in sentences(" ".join(policy.split())):
        if whole and not whole[-1].rstrip('"”»)').endswith((".", "!", "?")):
            piece = f"{whole.pop()} {piece}"
        whole.append(piece)
    return whole
