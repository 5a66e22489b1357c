"""From a pretrained encoder and examples to a fine-tuned encoder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import numpy as np

from classifier.dataset import Texts
from classifier.encoders.examples import Examples
from classifier.encoders.hub import fills_words, locate
from classifier.encoders.schedule import Curve, Schedule
from classifier.encoders.tuned import SELECTOR_FOLDER, TOP_FILE, Head, ModelCard, TunedEncoder
from classifier.errors import CannotTrain
from classifier.sentence_selection import SentenceSelector

if TYPE_CHECKING:
    from classifier.encoders.training import Trainer

PRETRAINING = Schedule(epochs=1, rate=1e-4, head_rate=1e-4, batch=64)


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The settings of one fine-tuning. See `ModelCard` for `published`."""

    encoder: str
    schedule: Schedule
    window: int | None = None
    published: bool = False
    from_names: bool = False
    selector: SentenceSelector | None = None
    earlier: TunedEncoder | None = None
    """A fine-tuned encoder to carry on from, in place of `encoder`.

    The result is the mean of its weights and the new ones, which does better on other houses than
    either.
    """

    def pretrained(
        self, texts: Texts, epochs: int, *, folder: Path, report: Callable[[float, Curve], None]
    ) -> Self:
        """Pretrain the encoder on `texts`, into `folder`, and return settings that start there."""
        if not fills_words(self.encoder):
            raise CannotTrain(
                f"{self.encoder} cannot be pretrained, because it is not published as a "
                "masked-language model. Choose one that is, such as RoBERTa, or leave out pretrain."
            )
        if not folder.exists():
            from classifier.encoders.pretraining import pretrain

            schedule = replace(PRETRAINING, epochs=epochs, seed=self.schedule.seed)
            source, shortened = locate(self.encoder), self._shortened(texts)
            pretrain(source, shortened, schedule, self.window, folder=folder, report=report)
        return replace(self, encoder=str(folder))

    def trainer(self, examples: Examples) -> "Trainer":
        import torch
        from safetensors.torch import load_file

        from classifier.encoders.loading import open_encoder
        from classifier.encoders.network import Network
        from classifier.encoders.training import Trainer

        torch.manual_seed(self.schedule.seed)
        folder = self.earlier.folder if self.earlier else locate(self.encoder)
        encoder, tokenizer = open_encoder(folder, self.window, cuts=self.published)
        sizes = [head.sizes for head in self._heads(examples).values()]
        network = Network(encoder, list(map(len, sizes)), self.published)
        if self.earlier:
            network.top.load_state_dict(load_file(folder / TOP_FILE))
        elif self.from_names:
            targets = examples.targets.values()
            network.start_from(tokenizer, [t.names.get(c, c) for t in targets for c in t.classes])
        return Trainer(network, tokenizer, self.schedule, np.concatenate(sizes))

    def fit(
        self,
        training: Examples,
        validation: Examples,
        *,
        name: str,
        folder: Path,
        report: Callable[[float, Curve], None],
    ) -> TunedEncoder:
        """Fit into `folder`. Called again after a crash, it carries on from the last epoch."""
        if folder.exists():
            return TunedEncoder.load(folder)
        from safetensors.torch import save_file

        from classifier.encoders.checkpoints import written_at_once
        from classifier.encoders.hardware import describe

        trainer, heads = self.trainer(training), self._heads(training)
        start = trainer.copy_of_weights() if self.earlier else {}
        with written_at_once(folder) as (saved, checkpoint):
            curve = trainer.fit(
                trainer.read(replace(training, texts=self._shortened(training.texts))),
                trainer.read(replace(validation, texts=self._shortened(validation.texts))),
                name=name,
                checkpoint=checkpoint,
                report=report,
            )
            trainer.average_with(start)
            trainer.network.encoder.save_pretrained(saved)
            trainer.tokenizer.pretrained.save_pretrained(saved)
            save_file(trainer.network.top.state_dict(), saved / TOP_FILE)
            if self.selector:
                self.selector.save(saved / SELECTOR_FOLDER)
            window = trainer.tokenizer.window
            ModelCard(
                uuid4().hex, heads, window, self.published, asdict(curve), describe(), int8=True
            ).save(saved)
        return TunedEncoder.load(folder)

    def _heads(self, examples: Examples) -> dict[str, Head]:
        if self.earlier:
            return self.earlier.card.heads
        sizes = examples.sizes()
        return {
            taxonomy: Head(target.classes, sizes[taxonomy], target.suppressed)
            for taxonomy, target in examples.targets.items()
        }

    def _shortened(self, texts: Texts) -> Texts:
        if not self.selector:
            return texts
        return replace(texts, policies=self.selector.shorten(texts.policies))
