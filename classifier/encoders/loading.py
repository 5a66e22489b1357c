"""Opening a pretrained encoder and its tokenizer."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging

from classifier.encoders.attention import IN_BLOCKS
from classifier.encoders.hardware import device, freeze, narrow_activations
from classifier.encoders.windows import SHORT_CONTEXT, WindowTokenizer, window_for
from classifier.errors import CannotTrain

# Otherwise, loading prints a warning for each unused pretraining head, over a command's progress
# bar.
logging.set_verbosity_error()
logging.disable_progress_bar()


def open_encoder(
    folder: Path, window: int | None = None, cuts: bool = False, *, fills_words: bool = False
) -> tuple[Any, WindowTokenizer]:
    """Return the encoder in `folder`, and a tokenizer whose window is no wider than it allows.

    With `fills_words`, the encoder comes inside its masked-language model.
    """
    kind = AutoModelForMaskedLM if fills_words else AutoModel
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        model = kind.from_pretrained(folder, dtype=torch.float32)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise CannotTrain(f"The encoder in {folder} cannot be opened: {reason}") from error
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
        raise CannotTrain(f"The model in {folder} is not an encoder such as BERT or RoBERTa.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise CannotTrain(f"The encoder in {folder} has no tokenizer: copy its whole folder.")

    encoder = model.base_model
    window = window_for(_context(encoder), window)
    if device().type == "cpu" and model.config.model_type == "modernbert":
        model.set_attn_implementation(IN_BLOCKS)
    elif device().type == "cpu" and window <= SHORT_CONTEXT:
        # On a CPU, the backward pass of fused attention is slower than both passes of plain
        # attention.
        model.set_attn_implementation("eager")
    if getattr(encoder, "pooler", None):
        encoder.pooler = None
    narrow_activations(encoder)
    try:
        return model.to(device()).eval(), WindowTokenizer(tokenizer, window, cuts)
    except torch.OutOfMemoryError:
        raise CannotTrain(f"The GPU has too little memory for the encoder in {folder}.") from None


def open_frozen(
    folder: Path, window: int | None = None, cuts: bool = False
) -> tuple[Any, WindowTokenizer]:
    """Like `open_encoder`, for an encoder that will not be trained."""
    encoder, tokenizer = open_encoder(folder, window, cuts)
    freeze(encoder)
    return encoder, tokenizer


def open_sentence_model(folder: Path) -> Any:
    """Open a sentence transformer. One with no pooling of its own, such as BERT, is mean-pooled."""
    from sentence_transformers import SentenceTransformer

    # On short texts, fused attention is the slower kind.
    options = {"attn_implementation": "eager"}
    return SentenceTransformer(
        str(folder), device=device().type, local_files_only=True, model_kwargs=options
    )


def _context(encoder: Any) -> int:
    # RoBERTa and its descendants number positions from after the padding token's index.
    padding = getattr(getattr(encoder, "embeddings", None), "padding_idx", -1)
    return getattr(encoder.config, "max_position_embeddings", SHORT_CONTEXT) - padding - 1
