"""ModernBERT's attention on a CPU, worked out for one block of tokens at a time.

Two of its layers in three look only at nearby tokens, but torch's fused attention compares every
pair of tokens and then masks most of the result. A block is compared only with the tokens within
its reach, and is small enough to stay in the processor's cache.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

from classifier.encoders.windows import LONG_WINDOW

IN_BLOCKS = "in_blocks"
BLOCK = 128


def attend_in_blocks(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    scaling: float,
    dropout: float,
    sliding_window: int | None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Take and return what transformers' own attention functions do."""
    reach, outputs = sliding_window or key.shape[2], []
    key, value = key.contiguous(), value.contiguous()
    for index, block in enumerate(query.split(BLOCK, dim=2)):
        start, end = index * BLOCK, (index + 1) * BLOCK
        near = slice(max(start - reach, 0), end + reach)
        allowed = None if attention_mask is None else attention_mask[:, :, start:end, near]
        keys, values = key[:, :, near], value[:, :, near]
        outputs.append(_attend(block, keys, values, allowed, scaling, dropout))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def _attend(
    query: Tensor, key: Tensor, value: Tensor, allowed: Tensor | None, scale: float, dropout: float
) -> Tensor:
    if key.shape[2] > LONG_WINDOW:
        # The fused kind is slower, but keeps no weight for each pair, which would fill the memory.
        return functional.scaled_dot_product_attention(
            query, key, value, allowed, dropout, scale=scale
        )
    scores = (query * scale) @ key.mT
    if allowed is not None:
        scores = scores.masked_fill_(~allowed, torch.finfo(scores.dtype).min)
    return functional.dropout(scores.softmax(dim=-1), dropout) @ value


AttentionInterface.register(IN_BLOCKS, attend_in_blocks)
AttentionMaskInterface.register(IN_BLOCKS, sdpa_mask)
