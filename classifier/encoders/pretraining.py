"""Masked-language pretraining: the encoder learns the team's wording by filling in hidden words."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from classifier.dataset import Indices, Texts
from classifier.encoders.checkpoints import written_at_once
from classifier.encoders.hardware import mixed_precision
from classifier.encoders.loading import open_encoder
from classifier.encoders.network import on_device
from classifier.encoders.schedule import Curve, Schedule
from classifier.encoders.training import Trainer, TrainingSet
from classifier.encoders.windows import TokenizedText, windows_of

HIDDEN_SHARE = 0.2
MASKED, REPLACED = 0.8, 0.1
"""Of the hidden tokens, as in BERT. The rest stay as they are, but must still be predicted."""


class WordFiller(nn.Module):
    """A masked-language model, as the encoder and the layers on top of it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.encoder = model, model.base_model
        self.top = nn.ModuleList(part for part in model.children() if part is not self.encoder)

    def forward(self, tokens: Tensor, present: Tensor, hidden: Tensor) -> Tensor:
        """Return logits for the hidden tokens alone, since scoring the vocabulary is costly."""

        def keep_hidden(_module: nn.Module, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[hidden]

        with self.encoder.register_forward_hook(keep_hidden), mixed_precision():
            return self.model(input_ids=tokens, attention_mask=present.long()).logits.float()


class Pretrainer(Trainer):
    """Every text counts as one label, so the loss is a mean over the texts."""

    def _loss(
        self, tokenized_texts: Sequence[TokenizedText], labels: Indices, random: np.random.Generator
    ) -> Tensor:
        batch, vocabulary = (
            self.tokenizer.pack(windows_of(tokenized_texts)),
            self.tokenizer.pretrained,
        )
        words = batch.present & ~np.isin(batch.tokens, vocabulary.all_special_ids)
        draws = random.random(words.shape) / HIDDEN_SHARE
        hidden = words & (draws < 1)
        shown = np.select(
            [hidden & (draws < MASKED), hidden & (draws < MASKED + REPLACED)],
            [vocabulary.mask_token_id, random.integers(len(vocabulary), size=words.shape)],
            batch.tokens,
        )
        logits = self.network(*map(on_device, (shown, batch.present, hidden)))
        loss = cross_entropy(logits, on_device(batch.tokens[hidden]), reduction="sum")
        return loss * len(tokenized_texts) / max(hidden.sum(), 1)


def pretrain(
    encoder: Path,
    texts: Texts,
    schedule: Schedule,
    window: int | None,
    *,
    folder: Path,
    report: Callable[[float, Curve], None],
) -> None:
    """Write the pretrained encoder to `folder`. After a crash, carry on from the last epoch."""
    torch.manual_seed(schedule.seed)
    model, tokenizer = open_encoder(encoder, window, fills_words=True)
    trainer = Pretrainer(WordFiller(model), tokenizer, schedule, np.ones(1, dtype=np.int64))
    labels = np.zeros((len(texts), 1), dtype=np.int64)
    with written_at_once(folder) as (saved, checkpoint):
        trainer.fit(
            TrainingSet(tokenizer.read(texts.names, texts.policies), labels),
            TrainingSet([], labels[:0]),
            name="pretraining",
            checkpoint=checkpoint,
            report=report,
        )
        model.base_model.save_pretrained(saved)
        tokenizer.pretrained.save_pretrained(saved)
