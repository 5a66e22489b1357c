"""Unit-length embeddings from a frozen encoder, averaged over the windows of a long text."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from classifier.encoders.cache import Outputs, Text, cached_outputs
from classifier.encoders.hub import MINILM, locate
from classifier.encoders.pooling import Pooling
from classifier.encoders.windows import Batch, Reader


def embed(
    texts: Sequence[str],
    model: str = MINILM,
    cache: Path | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Outputs:
    """A row per text. `model` is a Hugging Face name or a folder, and stays loaded."""
    if not len(texts):
        return np.empty((0, 0), dtype=np.float32)
    folder = locate(model)
    version = f"{folder} {(folder / 'config.json').stat().st_mtime_ns}"
    if (pooling := Pooling.of(folder)) != Pooling():
        version += f" {pooling}"
    return cached_outputs(
        [("", text) for text in texts],
        partial(_compute, folder, version),
        model=version,
        cache=cache,
        progress=progress,
    )


@lru_cache(maxsize=2)
def _warm(folder: Path, version: str) -> tuple[Callable[[Batch], Any], Reader]:
    """What gives each window's embedding times its length, and the reader that makes windows."""
    from classifier.encoders.hardware import freeze
    from classifier.encoders.loading import open_encoder, open_sentence_model
    from classifier.encoders.network import encode, on_device

    pooling, (encoder, reader) = Pooling.of(folder), open_encoder(folder)
    freeze(encoder)
    reader = reader.prompted(pooling.prompt)
    modules = [] if pooling.is_mean else list(open_sentence_model(folder).eval())[1:]

    def summarise(batch: Batch) -> Any:
        vectors, present = encode(encoder, batch), on_device(batch.present)
        if not modules:
            return (vectors * present[..., None]).sum(dim=1)
        features = {"token_embeddings": vectors, "attention_mask": present.long()}
        if reader.prompt:
            features["prompt_length"] = 1 + len(reader.prompt)
        for module in modules:
            features = module(features)
        return features["sentence_embedding"] * present.sum(dim=1, keepdim=True)

    return summarise, reader


def _compute(
    folder: Path, version: str, texts: Sequence[Text], progress: Callable[[float], None]
) -> Outputs:
    from classifier.encoders.network import sum_over_windows

    summarise, reader = _warm(folder, version)
    readings = reader.read(*zip(*texts, strict=True))
    sums = sum_over_windows(summarise, reader, readings, progress).cpu().numpy()
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
