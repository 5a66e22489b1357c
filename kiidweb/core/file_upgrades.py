"""The upgrade steps that `file_kinds.py` lists. Each rewrites an unpacked folder in place.

A step spells out the names and values that it needs and imports none of today's models, so that it
keeps working when they change. The second release added to some folders without raising their
version, so the first steps skip a folder that already has the addition.
"""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

FIRST_READER = {
    "stem": 5,
    "stretch": 4,
    "lengths": [1.3, 1.0, 0, 0],
    "role_weights": [1, 1.5, 0.6, 0.15, 0],
    "role_feature": 0.5,
    "name_weight": 2,
    "doubt": 0.5,
    "wording_salience": 0.5,
    "house_words": [],
    "salience": None,
    "gazetteer": {"phrases": {}},
}
"""The settings that every linear model was fitted with before they were saved with it."""


def add_reader_to_linear_model(folder: Path) -> None:
    """Save the reader's settings, and name the vocabulary that each taxonomy uses: its own."""
    card_file, weights_file = folder / "linear.json", folder / "linear.safetensors"
    if not card_file.exists() or (folder / "reader.json").exists():
        return
    card, arrays = json.loads(card_file.read_text()), load_file(weights_file)
    for taxonomy, head in card.items():
        head.append(taxonomy)
        arrays[f"{taxonomy}/of_one_house"] = np.zeros(len(arrays[f"{taxonomy}/hashes"]), bool)
    save_file(arrays, weights_file)
    card_file.write_text(json.dumps(card))
    (folder / "reader.json").write_text(json.dumps(FIRST_READER))


def add_multiple_to_held_out(folder: Path) -> None:
    """Record that a fund had one class, as it did before a taxonomy could take several."""
    with np.load(folder / "held-out.npz") as file:
        arrays = {"multiple": False, **file}
    np.savez(folder / "held-out.npz", allow_pickle=False, **arrays)
