"""The siamese model of Nguyen et al. (2021): one encoder embeds both term and concept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from classifier.encoders.hub import MINILM, locate
from classifier.recipes.base import Workspace
from classifier.terms.base import Fitness
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm
from classifier.terms.wording import singular

MARKERS = ("<Term>", "</Term>")
WARM_UP = 0.1

Pair = tuple[str, str, float]
"""A term, a concept, and the cosine that the two should have."""


def mark(term: str, concept: Concept) -> str:
    """Put markers around the concept's name, singular or plural, where the term contains it."""
    name = rf"(?<!\w){re.escape(singular(concept.name))}s?(?!\w)"
    return re.sub(name, rf"{MARKERS[0]} \g<0> {MARKERS[1]}", term, flags=re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Siamese:
    """Trains the cosine of term and concept towards 1 for the right concept and 0 for the rest."""

    encoder: str = MINILM
    epochs: int = 5
    rate: float = 2e-4
    batch_size: int = 16
    batch_terms: bool = True
    """Whether `batch_size` counts terms, each with all its pairs, or single pairs as published.

    A text is encoded once per batch, so batching by term costs about a tenth as much per epoch.
    """
    definitions: bool = False
    markers: bool = False
    temperature: float = 0.16
    """The softmax temperature for the confidence, fitted on held-out FinSim terms."""
    seed: int = 0

    def fit(
        self, examples: Sequence[LabelledTerm], concepts: Sequence[Concept], work: Workspace
    ) -> "SiameseRanker":
        import torch
        from transformers import get_linear_schedule_with_warmup

        from classifier.encoders.hardware import gradient_scaler

        torch.manual_seed(self.seed)
        network = _open(locate(self.encoder))
        if self.markers:
            network.tokenizer.add_tokens(list(MARKERS), special_tokens=True)
            network[0].auto_model.resize_token_embeddings(len(network.tokenizer))
        batches = list(self._batches(examples, concepts))
        optimiser = torch.optim.AdamW(network.parameters(), self.rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, WARM_UP * len(batches), len(batches))
        scaler = gradient_scaler()
        network.train()
        for done, batch in enumerate(batches):
            work.progress(done / len(batches), "Training the siamese encoder")
            scaler.scale(_cosine_loss(network, batch)).backward()
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            optimiser.zero_grad()
        return SiameseRanker(self, tuple(concepts), network.eval())

    def load(self, folder: Path, concepts: Sequence[Concept]) -> "SiameseRanker":
        return SiameseRanker(self, tuple(concepts), _open(folder))

    def texts(self, term: str, concept: Concept) -> tuple[str, str]:
        """Return the two texts that the encoder reads for a term and a concept."""
        return (
            mark(term, concept) if self.markers else term,
            concept.described if self.definitions else concept.name,
        )

    def _batches(
        self, examples: Sequence[LabelledTerm], concepts: Sequence[Concept]
    ) -> Iterator[list[Pair]]:
        units = [
            [(*self.texts(example.term, c), float(c.name == example.concept)) for c in concepts]
            for example in examples
        ]
        if not self.batch_terms:
            units = [[pair] for unit in units for pair in unit]
        random = Random(self.seed)
        for _ in range(self.epochs):
            random.shuffle(units)
            for start in range(0, len(units), self.batch_size):
                yield [pair for unit in units[start : start + self.batch_size] for pair in unit]


@dataclass(frozen=True)
class SiameseRanker:
    recipe: Siamese
    concepts: tuple[Concept, ...]
    network: Any

    def fitness(self, terms: Sequence[str], work: Workspace) -> Fitness:
        pairs = [self.recipe.texts(term, concept) for term in terms for concept in self.concepts]
        texts = sorted({text for pair in pairs for text in pair})
        embedded = self.network.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        vector = dict(zip(texts, embedded, strict=True))
        cosines = [vector[term] @ vector[concept] for term, concept in pairs]
        return np.reshape(cosines, (len(terms), len(self.concepts)))

    def save(self, folder: Path) -> None:
        self.network.save(str(folder), create_model_card=False)


def _open(folder: Path) -> Any:
    from classifier.encoders.loading import open_sentence_model

    return open_sentence_model(folder)


def _cosine_loss(network: Any, batch: Sequence[Pair]) -> Any:
    import torch
    from sentence_transformers.util import batch_to_device

    from classifier.encoders.hardware import mixed_precision

    def embed(texts: Sequence[str]) -> Any:
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        prompt = network.prompts.get(network.default_prompt_name)
        features = batch_to_device(network.preprocess(list(rows), prompt=prompt), network.device)
        with mixed_precision():
            return network(features)["sentence_embedding"].float()[[rows[text] for text in texts]]

    terms, concepts, targets = zip(*batch, strict=True)
    cosines = torch.cosine_similarity(embed(terms), embed(concepts))
    return torch.nn.functional.mse_loss(cosines, cosines.new_tensor(targets))
