"""Unit-length embeddings from a frozen encoder, averaged over the windows of a long text."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from classifier.encoders.cache import Outputs, Text, cached_outputs
from classifier.encoders.hub import MINILM, locate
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
    return cached_outputs(
        [("", text) for text in texts],
        partial(_compute, folder, version),
        model=version,
        cache=cache,
        progress=progress,
    )


@lru_cache(maxsize=2)
def _warm(folder: Path, version: str) -> tuple[Any, Reader]:
    from classifier.encoders.hardware import freeze
    from classifier.encoders.loading import open_encoder

    encoder, reader = open_encoder(folder)
    freeze(encoder)
    return encoder, reader


def _compute(
    folder: Path, version: str, texts: Sequence[Text], progress: Callable[[float], None]
) -> Outputs:
    from classifier.encoders.network import encode, on_device, sum_over_windows

    encoder, reader = _warm(folder, version)

    def sum_tokens(batch: Batch) -> Any:
        return (encode(encoder, batch) * on_device(batch.present)[..., None]).sum(dim=1)

    readings = reader.read(*zip(*texts, strict=True))
    sums = sum_over_windows(sum_tokens, reader, readings, progress).cpu().numpy()
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)
