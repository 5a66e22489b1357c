"""Accuracy and mean rank of the term rankers on FinSim.

python -m benchmarks.terms [ROW...] [--inner] [--per-concept] [--cache FOLDER]
"""

import argparse
import time
from pathlib import Path

from benchmarks.reference import DATA, read_rows
from classifier.encoders.hub import MINILM, MPNET
from classifier.recipes.base import Workspace
from classifier.terms.base import TermRecipe
from classifier.terms.baselines import CLASSIFIERS, Baseline
from classifier.terms.blend import BlendRecipe
from classifier.terms.concepts import FINSIM_CONCEPTS, Concept
from classifier.terms.examples import LabelledTerm, distinct, folds, without
from classifier.terms.recipes import RECIPES
from classifier.terms.scores import TermScores, cross_validate, judge, score

ROWS: dict[str, TermRecipe] = {
    **{f"{name}, TF-IDF": Baseline(name) for name in CLASSIFIERS},
    **{f"{name}, embeddings": Baseline(name, MPNET) for name in CLASSIFIERS},
    **RECIPES,
    "blend-minilm": BlendRecipe(encoder=MINILM),
}


def read(name: str) -> tuple[list[LabelledTerm], list[Concept]]:
    """A file's distinct terms, less the one stray "Corporate", and the concepts that it uses."""
    rows = read_rows(DATA / "terms" / f"{name}.csv")
    concepts = [c for c in FINSIM_CONCEPTS if any(row["label"] == c.name for row in rows)]
    return distinct(
        LabelledTerm(r["term"], r["label"]) for r in rows if r["label"] != "Corporate"
    ), concepts


def finsim2(recipe: TermRecipe, inner: bool, work: Workspace) -> TermScores:
    terms, concepts = read("finsim2-train")
    if not inner:
        return score(cross_validate(recipe, terms, terms, concepts, work))
    verdicts = []
    for seed, fold in enumerate(folds(terms), start=1):
        training = without(terms, fold)
        verdicts += cross_validate(recipe, training, training, concepts, work, seed)
    return score(verdicts)


def finsim1(recipe: TermRecipe, inner: bool, work: Workspace) -> TermScores:
    training, concepts = read("finsim1-train")
    if inner:
        return score(cross_validate(recipe, training, training, concepts, work))
    test = [
        LabelledTerm(r["term"], r["label"]) for r in read_rows(DATA / "terms" / "finsim1-test.csv")
    ]
    return score(judge(recipe.fit(training, concepts, work), test, concepts, work))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of: {'; '.join(ROWS)}")
    parser.add_argument("--inner", action="store_true", help="validate inside the training terms")
    parser.add_argument("--per-concept", action="store_true")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    work = Workspace(cache=options.cache)

    print("| Model | FinSim-2 accuracy | mean rank | FinSim-1 accuracy | mean rank | CPU s |")
    print("|---|---|---|---|---|---|")
    for name in options.rows or [name for name in ROWS if not name.startswith("published")]:
        started = time.process_time()
        two, one = (measure(ROWS[name], options.inner, work) for measure in (finsim2, finsim1))
        figures = [f"{x:.3f}" for x in (two.accuracy, two.mean_rank, one.accuracy, one.mean_rank)]
        print(
            f"| {name} | {' | '.join(figures)} | {time.process_time() - started:.0f} |", flush=True
        )
        if options.per_concept:
            print(
                "\n| Concept | terms | precision | recall | F1 | mean rank |\n" + "|---" * 6 + "|"
            )
            for concept, s in two.concepts.items():
                figures = [f"{x:.3f}" for x in (s.precision, s.recall, s.f1, s.mean_rank)]
                print(f"| {concept} | {s.terms} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
