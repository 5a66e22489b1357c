"""Rewriting a whole fund."""

import re
from random import Random

from augment.methods import Method
from augment.samples import Sample
from augment.swap.changes import ChosenWords, MarkedFund, Swap, phrasebook_of
from augment.swap.names import new_name, repeats_old_name
from augment.swap.phrasebook import Phrasebook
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
    text = " ".join(sentences)
    if any(_keeps_old_sector(fund, f"{name}. {text}", choice, book) for choice in choices):
        return None
    return Sample(text, (fund.original,), Method.SWAP, name=name, made_for=swap.label)


def _keeps_old_sector(fund: MarkedFund, new: str, choice: ChosenWords, book: Phrasebook) -> bool:
    """Whether the fund states its old sector in words that the gazetteer did not mark."""
    if not (old := choice.change.old_sector):
        return False
    mentions = (mention for sentence in fund.sentences for mention in sentence.mentions)
    if not any(mention.concepts & choice.change.rivals for mention in mentions):
        return True
    nouns = (term.noun for concept in old for term in book.terms_for(concept) if term.noun)
    new = new.lower()
    for written in choice.term:  # "Clean energy" is no trace of "energy".
        new = new.replace(written.lower(), "")
    return any(re.search(rf"\b{re.escape(noun.lower())}\b", new) for noun in nouns)
