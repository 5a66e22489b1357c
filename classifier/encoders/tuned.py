"""A fine-tuned encoder: a folder, whose weights are opened only for a text not yet in the cache."""

import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from classifier.calibration import Logits, fit_temperature, probabilities
from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Probabilities, Texts
from classifier.encoders.cache import NamedText, Outputs, cached_outputs
from classifier.encoders.windows import SEPARATORS, WindowTokenizer
from classifier.sentence_selection import SentenceSelector

if TYPE_CHECKING:
    from classifier.recipes.base import Workspace

CARD_FILE = "card.json"
TOP_FILE = "heads.safetensors"
TOKENIZER_FILE = "tokenizer.json"
SELECTOR_FOLDER = "selector"


@dataclass(frozen=True)
class Head:
    """One taxonomy's output layer. `sizes` counts each class's examples; 0 means not learned."""

    classes: Sequence[str]
    sizes: Sequence[int]
    suppressed: Sequence[str]
    temperature: float = 1.0


@dataclass(frozen=True)
class ModelCard:
    """All that is known of a fine-tuned encoder, apart from its weights."""

    version: str
    heads: dict[str, Head]
    window: int
    published: bool
    """Whether it reads only the first window of a text, through its first token."""
    curve: dict[str, Any]
    hardware: str
    int8: bool = False
    """Whether to score in int8. This is fixed per model, because its thresholds depend on it."""

    def save(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self)))


@dataclass(frozen=True)
class TunedEncoder:
    folder: Path
    card: ModelCard

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = json.loads((folder / CARD_FILE).read_text())
        heads = {taxonomy: Head(**head) for taxonomy, head in card.pop("heads").items()}
        return cls(folder, ModelCard(heads=heads, **card))

    def save(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        self.card.save(folder)

    def discard_weights(self) -> None:
        """Free the disk, and keep the card."""
        for weights in self.folder.glob("*.safetensors"):
            weights.unlink()

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return {taxonomy: tuple(head.classes) for taxonomy, head in self.card.heads.items()}

    @cached_property
    def selector(self) -> SentenceSelector | None:
        """What shortens a long policy. Without one, the encoder is given the whole policy."""
        folder = self.folder / SELECTOR_FOLDER
        return SentenceSelector.load(folder) if folder.exists() else None

    def predict(self, texts: Texts, work: "Workspace") -> dict[str, Probabilities]:
        logits = self.logits(texts, work)
        return {
            t: probabilities(logits[t], head.temperature) for t, head in self.card.heads.items()
        }

    def logits(self, texts: Texts, work: "Workspace") -> dict[str, Logits]:
        """Return each taxonomy's logits.

        One pass serves all taxonomies. A text is read again only if a suppressed term changes it.
        """
        heads = self.card.heads
        views = list(dict.fromkeys(tuple(head.suppressed) for head in heads.values()))
        seen = [texts.without(suppressed) for suppressed in views]
        ends = np.cumsum([len(head.classes) for head in heads.values()])
        outputs = cached_outputs(
            [text for view in seen for text in zip(view.names, view.policies, strict=True)],
            self._compute,
            model=self.card.version,
            cache=work.cache,
            progress=lambda share: work.progress(share, "Reading the funds with the encoder"),
        ).reshape(len(views), len(texts), ends[-1])
        return {
            taxonomy: np.where(head.sizes, columns[views.index(tuple(head.suppressed))], -np.inf)
            for (taxonomy, head), columns in zip(
                heads.items(), np.split(outputs, ends[:-1], axis=2), strict=True
            )
        }

    def calibrated(self, data: Dataset, work: "Workspace") -> Self:
        """Return a copy with each head's temperature fitted on the validation houses."""
        rows = np.flatnonzero(data.within(Fold.VALIDATION))
        temperatures = {}
        for taxonomy, logits in self.logits(data.texts.take(rows), work).items():
            target = data.targets[taxonomy]
            known = target.labelled[rows]
            temperatures[taxonomy] = fit_temperature(logits[known], target.labels[rows][known])
        return self.at(temperatures)

    def at(self, temperatures: Mapping[str, float]) -> Self:
        heads = {
            t: replace(head, temperature=temperatures[t]) for t, head in self.card.heads.items()
        }
        return replace(self, card=replace(self.card, heads=heads))

    def lengths(self, texts: Texts) -> Indices:
        """How many tokens each text has, whether or not they fit one window."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER_FILE))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        joined = zip(texts.names, texts.policies, strict=True)
        return np.array(
            [
                SEPARATORS
                + sum(len(tokenizer.encode(field, add_special_tokens=False)) for field in text)
                for text in joined
            ],
            dtype=np.int64,
        )

    def _compute(self, texts: Sequence[NamedText], progress: Callable[[float], None]) -> Outputs:
        network, tokenizer = _warm(self.folder, self.card.version)
        names, policies = zip(*texts, strict=True)
        chosen = self.selector.shorten(policies) if self.selector else policies
        tokenized_texts = tokenizer.read(names, chosen)
        return network.score(tokenizer, tokenized_texts, progress).cpu().numpy()


@lru_cache(maxsize=2)
def _warm(folder: Path, version: str) -> tuple[Any, WindowTokenizer]:
    from safetensors.torch import load_file

    from classifier.encoders.network import Network
    from classifier.encoders.runtime import open_onnx

    card = TunedEncoder.load(folder).card
    if not (opened := card.int8 and open_onnx(folder, card.window, card.published, int8=True)):
        from classifier.encoders.loading import open_frozen

        opened = open_frozen(folder, card.window, card.published)
    encoder, tokenizer = opened
    network = Network(encoder, [len(head.classes) for head in card.heads.values()], card.published)
    network.top.load_state_dict(load_file(folder / TOP_FILE))
    return network, tokenizer
