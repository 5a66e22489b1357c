"""How much the default term ranker's scores on FinSim-2 depend on how the folds are assigned.

python -m benchmarks.term_folds [--cache FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

from benchmarks.reference import DATA, read_rows
from benchmarks.terms import read
from classifier.recipes.base import Workspace
from classifier.terms.blend import BlendRecipe
from classifier.terms.examples import LabelledTerm
from classifier.terms.scores import TermRanking, cross_validate, judge, score

SEEDS = range(5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    work = Workspace(cache=parser.parse_args().cache)

    terms, concepts = read("finsim2-train")
    firsts: dict[str, LabelledTerm] = {}
    for row in read_rows(DATA / "terms" / "finsim2-train.csv"):
        if row["label"] != "Corporate":
            firsts.setdefault(row["term"], LabelledTerm(row["term"], row["label"]))
    spellings = list(firsts.values())

    def by_term(seed: int) -> list[TermRanking]:
        return cross_validate(BlendRecipe(), terms, terms, concepts, work, seed)

    def by_spelling(seed: int) -> list[TermRanking]:
        dealer, verdicts = StratifiedKFold(5, shuffle=True, random_state=seed), []
        for seen, unseen in dealer.split(spellings, [example.concept for example in spellings]):
            ranker = BlendRecipe().fit([spellings[row] for row in seen], concepts, work)
            verdicts += judge(ranker, [spellings[row] for row in unseen], concepts, work)
        return verdicts

    print("| Folds of | accuracy | mean rank |\n|---|---|---|")
    for title, run in (
        (f"{len(terms)} terms", by_term),
        (f"{len(spellings)} spellings", by_spelling),
    ):
        scores = [score(run(seed)) for seed in SEEDS]
        columns = [s.accuracy for s in scores], [s.mean_rank for s in scores]
        cells = [f"{np.mean(c):.3f} ({min(c):.3f} to {max(c):.3f})" for c in columns]
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
