"""The yardstick for `quick`: read the file, fit a LinearSVC per taxonomy, and predict."""

import csv
import sys

from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC


def main(path: str, *taxonomies: str) -> None:
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        funds = list(csv.DictReader(file))
    training = [row for row, fund in enumerate(funds) if fund["split"] == "train"]
    parts = []
    for column in ("name", "policy"):
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        words.fit(funds[row][column] for row in training)
        parts.append(words.transform(fund[column] for fund in funds))
    features = hstack(parts).tocsr()
    for taxonomy in taxonomies:
        rows = [row for row in training if funds[row][taxonomy]]
        svm = LinearSVC(C=0.5, class_weight="balanced")
        svm.fit(features[rows], [funds[row][taxonomy] for row in rows]).predict(features)


if __name__ == "__main__":
    main(*sys.argv[1:])
