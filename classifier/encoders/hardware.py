"""Where torch computes, and in what precision."""

from functools import cache

import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def precision() -> torch.dtype:
    """16 bits where the hardware computes in them. Emulated, they are slower than 32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, precision(), enabled=precision() != torch.float32)


def describe() -> str:
    cores = torch.get_num_threads()
    processor = f"{cores} CPU core{'s' * (cores != 1)}"
    name = torch.cuda.get_device_name() if device().type == "cuda" else processor
    return f"{name}, {str(precision()).removeprefix('torch.')}"


def narrow_activations(encoder: torch.nn.Module) -> None:
    """Pass 16 bits from layer to layer. On a CPU, widening and narrowing cost a fifth of a step."""
    if device().type == "cpu" and (embeddings := getattr(encoder, "embeddings", None)):
        embeddings.register_forward_hook(lambda _, __, vectors: vectors.to(precision()))


def freeze(encoder: torch.nn.Module) -> None:
    """Cast once the weights that mixed precision would cast at every batch, to the same effect."""
    for module in encoder.modules():
        if isinstance(module, torch.nn.Linear):
            module.to(precision())
