"""Finding an encoder's files, on the Hugging Face hub or in a local folder."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from classifier.errors import CannotTrain

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DEEP_MINILM = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
ROBERTA = "FacebookAI/roberta-base"
MULTILINGUAL_ROBERTA = "FacebookAI/xlm-roberta-base"
LONGFORMER = "allenai/longformer-base-4096"
MODERNBERT = "answerdotai/ModernBERT-base"
DEFAULT_ENCODERS = (MINILM, DEEP_MINILM, MULTILINGUAL_MINILM)
"""What the product uses unless it is told otherwise."""

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
"""In order of preference. Longformer is published in the second form alone."""


def locate(encoder: str) -> Path:
    """The folder that holds an encoder. The network is used only if it is not on this machine."""
    folder = on_disk(encoder) or _download(encoder)
    if not _is_complete(folder):
        raise CannotTrain(
            f"{encoder} is not an encoder: it needs config.json, a tokenizer and model.safetensors."
        )
    return folder


def on_disk(encoder: str) -> Path | None:
    """The folder of that name, or that of an earlier download."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(OSError, ValueError):  # Too long for a path, or no name that the hub allows.
        if Path(encoder).is_dir():
            return Path(encoder)
        config = try_to_load_from_cache(encoder, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
    return None


def fetch(encoders: Iterable[str] = DEFAULT_ENCODERS) -> dict[str, Path]:
    """Download encoders ahead, for a machine that will have no network."""
    return {encoder: locate(encoder) for encoder in encoders}


def fills_words(encoder: str) -> bool:
    """Whether the encoder comes with the layers that masked-language pretraining needs."""
    config = json.loads((locate(encoder) / "config.json").read_text())
    return any(name.endswith("ForMaskedLM") for name in config.get("architectures") or ())


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").exists() and any(any(folder.glob(w)) for w in WEIGHTS)


def _download(encoder: str) -> Path:
    from huggingface_hub import snapshot_download

    download = partial(snapshot_download, encoder, ignore_patterns=["onnx/*", "openvino/*"])
    try:
        # The weights come last, so that an interrupted download never looks complete.
        folder = Path(download(allow_patterns=["*.json", "*.txt", "*.model"]))
        for weights in WEIGHTS:
            if not _is_complete(folder):
                download(allow_patterns=f"*_Dense/{weights}")
                download(allow_patterns=weights)
    except Exception as error:
        raise CannotTrain(
            f"The encoder {encoder} is not a folder here and could not be downloaded. On a "
            f"machine that reaches huggingface.co, run `hf download {encoder} --local-dir FOLDER`, "
            "copy FOLDER to this machine, and give its path as the encoder."
        ) from error
    return folder
