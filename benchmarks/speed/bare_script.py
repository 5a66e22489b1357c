"""The yardstick for `quick`: read the file, fit a LinearSVC per taxonomy, and predict.

To be as fast as it can be, it reads each text once, drops the words that only one text has, and
stops the solver at the tolerance that `quick` uses.
"""

import csv
import gc
import sys

from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC


def main(path: str, *taxonomies: str) -> None:
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        funds = list(csv.DictReader(file))
    parts = []
    for column in ("name", "policy"):
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
        parts.append(words.fit_transform(fund[column] for fund in funds))
    features = hstack(parts).tocsr()
    for taxonomy in taxonomies:
        rows = [
            row for row, fund in enumerate(funds) if fund["split"] == "train" and fund[taxonomy]
        ]
        svm = LinearSVC(C=0.5, class_weight="balanced", dual=True, tol=0.1)
        svm.fit(features[rows], [funds[row][taxonomy] for row in rows]).predict(features)


if __name__ == "__main__":
    gc.disable()
    main(*sys.argv[1:])
