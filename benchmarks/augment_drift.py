"""How far each offline method moves a policy: five originals × five augments per class."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

from augment.diagnostics import COMPARED_PER_CLASS, compare
from augment.flags import Flag, flag_samples
from augment.geometry import Space
from augment.methods import PUBLISHED_DRIFT, Method
from augment.noise import make_noise
from augment.samples import by_class, representatives
from augment.sta import find_roles
from benchmarks.augment_samples import originals_of
from benchmarks.reference import reference_funds
from classifier.augment_trial import read_policies
from classifier.encoders.embedding import embed

OFFLINE = [Method.AEDA, Method.EDA, Method.STA, Method.AEDA_EDA, Method.STA_AEDA]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--taxonomy", default="asset")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings")
    options = parser.parse_args()
    vectors = partial(embed, cache=options.cache)

    data = reference_funds([options.taxonomy])
    originals = originals_of(data, options.taxonomy)
    classes = by_class(originals)
    roles = find_roles(originals, classes, vectors)
    rng = Random(0)
    chosen = [fund for funds in classes.values() for fund in rng.sample(funds, COMPARED_PER_CLASS)]
    wanted = dict.fromkeys(classes, COMPARED_PER_CLASS**2)

    print("| Method | Drift | Published | Variety | Separation | Blurring | Flagged | Flags |")
    print("|---|---|---|---|---|---|---|---|")
    for method in OFFLINE:
        samples = list(make_noise(chosen, wanted, method, roles=roles, seed=0))
        space = Space.of(representatives(originals, 0, samples), samples, vectors)
        readings = read_policies(data, options.taxonomy, [sample.text for sample in samples])
        flags = flag_samples(samples, space, readings=readings)
        kinds = Counter(flag for raised in flags for flag in raised)
        row = compare(space)
        print(
            f"| {method.label} | {row.drift:.3f} | {PUBLISHED_DRIFT.get(method, '')} "
            f"| {row.variety:.3f} | {row.separation:.3f} | {row.blurring:.3f} "
            f"| {sum(map(bool, flags))} of {len(samples)} "
            f"| {', '.join(f'{flag} {kinds[flag]}' for flag in Flag if kinds[flag])} |"
        )


if __name__ == "__main__":
    main()
