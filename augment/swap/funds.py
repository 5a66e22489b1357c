"""Rewriting a whole fund."""

from random import Random

from augment.methods import Method
from augment.samples import Sample
from augment.swap.changes import MarkedFund, Swap, phrasebook_of
from augment.swap.names import new_name, repeats_old_name
from augment.swap.policies import new_sentences


def swap_concepts(fund: MarkedFund, swap: Swap, rng: Random) -> Sample | None:
    """Return the fund as one of the new class, or None if too little of it can be kept."""
    book = phrasebook_of(fund.original.language)
    if book is None or not swap.can_be_written_in(fund.original.language):
        return None
    choices = [rng.choice(swap.options(change, book)) for change in swap.changes]
    name = new_name(fund.name, swap, choices, book)
    sentences = new_sentences(fund.sentences, swap, choices, book, rng)
    if name is None or sentences is None or repeats_old_name(fund.name.text, name, sentences):
        return None
    return Sample(
        " ".join(sentences), (fund.original,), Method.SWAP, name=name, made_for=swap.label
    )
