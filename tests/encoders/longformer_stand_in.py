"""A real LongformerModel filled from RoBERTa's weights, where the published one is out of reach.

This is how Longformer itself began, before its further pretraining on long documents.
"""

from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer, LongformerConfig, LongformerModel

from classifier.encoders.hub import locate

FIRST_POSITION = 2
SHAPE = (
    "vocab_size hidden_size num_attention_heads intermediate_size type_vocab_size layer_norm_eps "
    "pad_token_id"
).split()


def fill_longformer(
    roberta: str,
    folder: Path,
    *,
    layers: int | None = None,
    context: int = 4096,
    attention: int = 512,
) -> Path:
    source = AutoModel.from_pretrained(locate(roberta))
    config = LongformerConfig(
        **{name: getattr(source.config, name) for name in SHAPE},
        num_hidden_layers=layers or source.config.num_hidden_layers,
        max_position_embeddings=FIRST_POSITION + context,
        attention_window=attention,
    )
    longformer, weights = LongformerModel(config), source.state_dict()
    positions = weights["embeddings.position_embeddings.weight"]
    repeated = FIRST_POSITION + torch.arange(context) % (len(positions) - FIRST_POSITION)
    weights["embeddings.position_embeddings.weight"] = torch.cat(
        [positions[:FIRST_POSITION], positions[repeated]]
    )
    # Global attention starts as a copy of local attention.
    longformer.load_state_dict(
        {name: weights[name.replace("_global", "")] for name in longformer.state_dict()}
    )
    longformer.save_pretrained(folder)
    AutoTokenizer.from_pretrained(locate(roberta)).save_pretrained(folder)
    return folder
