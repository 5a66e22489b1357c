"""The training loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from classifier.dataset import UNKNOWN, Indices
from classifier.encoders.checkpoints import Weights, load_checkpoint, save_checkpoint
from classifier.encoders.examples import Examples
from classifier.encoders.hardware import describe, device, gradient_scaler
from classifier.encoders.network import TOO_LITTLE_MEMORY, on_device
from classifier.encoders.schedule import Curve, Schedule, suitable_rate
from classifier.encoders.windows import TokenizedText, WindowTokenizer, windows_of
from classifier.errors import CannotTrain

WEIGHT_DECAY = 0.01
MIXUP_SHARES = (0.3, 0.8)
POINTS_PER_EPOCH = 10
TOKENS_PER_PASS = {"cpu": 2560, "cuda": 16384}
"""A larger batch is read in several passes, whose gradients add up. This bounds memory."""


@dataclass(frozen=True)
class TrainingSet:
    """Texts with a column of labels per taxonomy."""

    tokenized_texts: Sequence[TokenizedText]
    labels: Indices


class Trainer:
    """Trains a `Network`. A subclass may train anything else with an `encoder` and a `top`."""

    def __init__(
        self, network: Any, tokenizer: WindowTokenizer, schedule: Schedule, class_sizes: Indices
    ) -> None:
        self.network, self.tokenizer, self.schedule = network, tokenizer, schedule
        self.logit_adjustment = schedule.balance * on_device(class_sizes).clamp(min=1).log()
        self.tokens_per_pass = TOKENS_PER_PASS[device().type]
        # The word embeddings are half of a small encoder's weights, but each step uses very few of
        # them, so they are frozen by default.
        network.encoder.get_input_embeddings().requires_grad_(schedule.train_embeddings)
        self.weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.rate = schedule.rate or suitable_rate(network.encoder.config.hidden_size)
        groups = [
            {
                "params": [
                    p for p in part.parameters() if p.requires_grad and (p.ndim > 1) == decays
                ],
                "peak": peak,
                "weight_decay": WEIGHT_DECAY * decays,
            }
            for part, peak in ((network.encoder, self.rate), (network.top, schedule.head_rate))
            for decays in (True, False)
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True)
        self.scaler = gradient_scaler()

    def read(self, examples: Examples) -> TrainingSet:
        texts = examples.texts
        return TrainingSet(self.tokenizer.read(texts.names, texts.policies), examples.labels)

    def fit(
        self,
        training: TrainingSet,
        validation: TrainingSet,
        *,
        name: str,
        checkpoint: Path,
        report: Callable[[float, Curve], None],
    ) -> Curve:
        """Train, or carry on from `checkpoint`. `report` gets the epochs done, at every step."""
        curve, lowest, patience = Curve(name), Weights(), self.schedule.patience
        if checkpoint.exists():
            last, lowest, curve = load_checkpoint(checkpoint, self.optimiser)
            self.network.load_state_dict(last, strict=False)

        while len(curve.training) < self.schedule.epochs and curve.epochs_since_lowest != patience:
            self._run_epoch(training, curve, report)
            if validation.tokenized_texts:
                loss = self.validate(validation, lambda _: report(len(curve.training), curve))
                curve.validation.append(loss)
            if patience and curve.epochs_since_lowest == 0:
                lowest = self.copy_of_weights()
            save_checkpoint(checkpoint, self.weights, lowest, self.optimiser, curve)
        self.network.load_state_dict(lowest, strict=False)
        return curve

    def copy_of_weights(self) -> Weights:
        return {name: p.detach().to("cpu", copy=True) for name, p in self.weights.items()}

    @torch.no_grad()
    def average_with(self, others: Weights) -> None:
        for name, other in others.items():
            self.weights[name].lerp_(other.to(device()), 0.5)

    def step(self, batch: TrainingSet, done: float, random: np.random.Generator) -> float:
        """Learn from one batch, when the share `done` of the fit is over. Return its loss."""
        self.network.train(self.schedule.dropout)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * self.schedule.rate_factor(done)
        while (loss := self._try_gradients(batch, random)) is None or not self._try_update(loss):
            if self.tokens_per_pass < self.tokenizer.window:
                raise CannotTrain(TOO_LITTLE_MEMORY)
            self.tokens_per_pass //= 2
            torch.cuda.empty_cache()
        return loss

    def _run_epoch(
        self, training: TrainingSet, curve: Curve, report: Callable[[float, Curve], None]
    ) -> None:
        # Each epoch has its own seed, so a resumed fit draws what an unbroken one would.
        epoch = len(curve.training)
        random = np.random.default_rng([self.schedule.seed, epoch])
        torch.manual_seed(random.integers(2**62))
        steps, losses = self.schedule.steps(training.tokenized_texts, random), []
        stretch = max(1, len(steps) // POINTS_PER_EPOCH)
        for index, rows in enumerate(steps):
            report(epoch + index / len(steps), curve)
            tokenized_texts = [
                self.schedule.vary(training.tokenized_texts[row], random) for row in rows
            ]
            done = (epoch + (index + 0.5) / len(steps)) / self.schedule.epochs
            losses.append(
                self.step(TrainingSet(tokenized_texts, training.labels[rows]), done, random)
            )
            if len(losses) % stretch == 0:
                curve.steps.append(
                    (epoch + len(losses) / len(steps), float(np.mean(losses[-stretch:])))
                )
        curve.training.append(float(np.mean(losses)))

    def _try_gradients(self, batch: TrainingSet, random: np.random.Generator) -> float | None:
        """The batch's mean loss per label, with its gradients; None if memory ran out."""
        self.optimiser.zero_grad()
        total, count = 0.0, np.sum(batch.labels != UNKNOWN)
        try:
            for rows in self._passes(batch.tokenized_texts):
                loss = self._loss(batch.tokenized_texts[rows], batch.labels[rows], random) / count
                self.scaler.scale(loss).backward()
                total += loss.item()
        except torch.OutOfMemoryError:
            return None
        return total

    def _try_update(self, loss: float) -> bool:
        """Move the weights along their gradients; False if memory ran out."""
        try:
            self.scaler.unscale_(self.optimiser)
            norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0, foreach=True)
            # In fp16, the scaler skips a step whose gradients overflow, and then scales them down.
            if not np.isfinite(loss) or not (self.scaler.is_enabled() or norm.isfinite()):
                raise CannotTrain(self._why_the_loss_is_lost())
            self.scaler.step(self.optimiser)
        except torch.OutOfMemoryError:
            # Adam creates a weight's moments at its first step. If memory ran out halfway, it would
            # treat the incomplete state as complete.
            for moments in self.optimiser.state.values():
                if "exp_avg_sq" not in moments:
                    moments.clear()
            self.scaler.update(self.scaler.get_scale())
            return False
        self.scaler.update()
        return True

    def _why_the_loss_is_lost(self) -> str:
        config = self.network.encoder.config
        usual = suitable_rate(config.hidden_size)
        stopped = "Training stopped, because its loss or its gradients are no longer finite."
        if self.rate > 2 * usual:
            return (
                f"{stopped} The learning rate of {self.rate:g} is high for this encoder. Train "
                f"again with about {usual:.2g}."
            )
        elsewhere = (
            "Update torch and the GPU's driver, or set CUDA_VISIBLE_DEVICES=-1 to train on the CPU"
            if device().type == "cuda"
            else "Download the encoder again"
        )
        return (
            f"{stopped} The learning rate of {self.rate:g} is a usual one, so the likely cause is "
            f"that this {config.model_type} encoder fails with torch {torch.__version__} on "
            f"{describe()}. {elsewhere}. If that does not help, choose another encoder."
        )

    def _passes(self, tokenized_texts: Sequence[TokenizedText]) -> Iterator[slice]:
        start, tokens = 0, 0
        for end, tokenized in enumerate(tokenized_texts):
            tokens += tokenized.size
            if end > start and tokens > self.tokens_per_pass:
                yield slice(start, end)
                start, tokens = end, tokenized.size
        yield slice(start, None)

    def _loss(
        self, tokenized_texts: Sequence[TokenizedText], labels: Indices, random: np.random.Generator
    ) -> torch.Tensor:
        network, batch = self.network, self.tokenizer.pack(windows_of(tokenized_texts))
        summaries = network.summarise(batch)
        sums = summaries.new_zeros(len(tokenized_texts), *summaries.shape[1:])
        pooled = network.pool(sums.index_add(0, on_device(batch.owners), summaries))
        truth = on_device(labels)
        loss = self._cross_entropy(network.classify(pooled), truth)
        if not self.schedule.mixup:
            return loss
        share = random.uniform(*MIXUP_SHARES)
        mixed = network.classify(share * pooled + (1 - share) * pooled.roll(1, dims=0))
        own, other = (
            self._cross_entropy(mixed, truth),
            self._cross_entropy(mixed, truth.roll(1, dims=0)),
        )
        return (loss + share * own + (1 - share) * other) / 2

    def validate(self, validation: TrainingSet, progress: Callable[[float], None]) -> float:
        logits = self.network.score(self.tokenizer, validation.tokenized_texts, progress)
        loss = self._cross_entropy(logits, on_device(validation.labels))
        return float(loss.item() / np.sum(validation.labels != UNKNOWN))

    def _cross_entropy(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """Summed over the labels, which have a column per taxonomy. Blank ones add nothing."""
        heads = (logits + self.logit_adjustment).split(self.network.sizes, dim=1)
        return sum(
            cross_entropy(head, truth, ignore_index=UNKNOWN, reduction="sum")
            for head, truth in zip(heads, labels.T, strict=True)
        )
