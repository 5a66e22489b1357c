"""The tuned path against stock fp32 transformers code with one model per taxonomy, on one sample.

Both use the same encoder, batches of 16 and one epoch. The stock side is transformers' own recipe:
AutoModelForSequenceClassification, shuffled batches padded to their longest text, and AdamW.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.reference import FUNDS, as_dataset, read_rows
from classifier.constants import Fold
from classifier.dataset import Dataset, Target, Texts
from classifier.encoders.hardware import describe
from classifier.encoders.hub import MINILM, locate
from classifier.recipes.base import Workspace
from classifier.recipes.encoding import with_folders
from classifier.recipes.shared import Shared

BATCH = 16


def stock_seconds(
    encoder: str, texts: Texts, target: Target, train: np.ndarray
) -> tuple[float, float]:
    """Seconds to train on the labelled rows and to score every row, without loading."""
    folder = locate(encoder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(
        folder, num_labels=len(target.classes)
    )
    optimiser = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)

    def inputs(rows: np.ndarray) -> dict[str, torch.Tensor]:
        some = texts.take(rows)
        return tokenizer(
            some.names, some.policies, padding=True, truncation=True, return_tensors="pt"
        )

    start, rows = time.perf_counter(), np.flatnonzero(target.learnable(train))
    model.train()
    for batch in (rows[first : first + BATCH] for first in range(0, len(rows), BATCH)):
        model(**inputs(batch), labels=torch.from_numpy(target.labels[batch])).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    trained = time.perf_counter()
    model.eval()
    with torch.no_grad():
        for batch in np.split(np.arange(len(texts)), range(BATCH, len(texts), BATCH)):
            model(**inputs(batch))
    return trained - start, time.perf_counter() - trained


def tuned_seconds(encoder: str, data: Dataset) -> tuple[float, float]:
    """The same, from the first report of progress to the last, with nothing in the cache."""
    marks: list[float] = []

    def progress(share: float, step: str) -> None:
        if step.startswith("Training"):
            marks.append(time.perf_counter())

    model = Shared(encoder=encoder, epochs=1).tune(data, with_folders(Workspace(progress)))
    steps = len(marks)
    model.predict(data.texts.take([0]), Workspace())
    start = time.perf_counter()
    model.predict(data.texts, Workspace())
    # Progress is reported before each step, so the last one is counted as an average one.
    return (marks[-1] - marks[0]) * steps / (steps - 1), time.perf_counter() - start


def sample(funds: int) -> Dataset:
    rows = read_rows(FUNDS)
    data = as_dataset([rows[i] for i in np.random.default_rng(0).permutation(len(rows))[:funds]])
    return replace(data, folds=np.full(len(data), Fold.TRAIN.value))


def all_stock_seconds(encoder: str, data: Dataset, *, train: bool = True) -> np.ndarray:
    """A model for each taxonomy that can be learned. Scoring takes as long without training."""
    rows = data.within(Fold.TRAIN)
    learnable = [target for target in data.targets.values() if target.learnable(rows).any()]
    return np.sum([stock_seconds(encoder, data.texts, t, rows & train) for t in learnable], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, default=256)
    parser.add_argument("--encoder", default=MINILM)
    options = parser.parse_args()

    data = sample(options.funds)
    tuned = tuned_seconds(options.encoder, data)
    stock = all_stock_seconds(options.encoder, data)

    print(f"{options.encoder}; {len(data)} funds; {describe()}\n")
    print("| Funds a second | stock | tuned | times as fast |\n|---|---|---|---|")
    for task, slow, fast in zip(("training", "scoring"), stock, tuned, strict=True):
        print(f"| {task} | {len(data) / slow:.1f} | {len(data) / fast:.1f} | {slow / fast:.0f} |")


if __name__ == "__main__":
    main()
