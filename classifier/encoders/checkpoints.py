"""A fit's state after its last whole epoch, in one file that is replaced atomically."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from classifier.encoders.schedule import Curve

Weights = dict[str, torch.Tensor]


def save_checkpoint(
    path: Path, weights: Weights, lowest: Weights, optimiser: torch.optim.Optimizer, curve: Curve
) -> None:
    parts = {"weights": weights, "lowest": lowest, **optimiser.state_dict()["state"]}
    tensors = {
        f"{part}/{name}": tensor.detach().cpu().contiguous()
        for part, named in parts.items()
        for name, tensor in named.items()
    }
    unfinished = path.with_suffix(".part")
    save_file(tensors, unfinished, {"curve": json.dumps(asdict(curve))})
    unfinished.replace(path)


def load_checkpoint(path: Path, optimiser: torch.optim.Optimizer) -> tuple[Weights, Weights, Curve]:
    """Restore the optimiser. Return the last weights, those of the lowest loss, and the curve."""
    parts: dict[str, Weights] = {"lowest": {}}
    with safe_open(path, "pt") as file:
        curve = Curve(**json.loads(file.metadata()["curve"]))
        for key in file.offset_keys():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    weights, lowest = parts.pop("weights"), parts.pop("lowest")
    state = {int(parameter): moments for parameter, moments in parts.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return weights, lowest, curve


@contextmanager
def written_at_once(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a place to save a model, which becomes `folder` at the end, and its checkpoint file."""
    unfinished = folder.with_name(f"{folder.name}.unfinished")
    unfinished.mkdir(parents=True, exist_ok=True)
    yield unfinished / "saved", unfinished / "checkpoint.safetensors"
    (unfinished / "saved").rename(folder)
    shutil.rmtree(unfinished)
