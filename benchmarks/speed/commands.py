"""The rows that time whole commands, start-up included."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.reference import DATA, FUNDS, RULES, TAXONOMIES
from benchmarks.speed.bench import RELEASED, Bench, Figure, Trained, seconds

BARE_SCRIPT = Path(__file__).with_name("bare_script.py")
FEW_FUNDS = 1000


def import_and_train(bench: Bench) -> Iterator[Figure]:
    def turn() -> tuple[float, float]:
        trained = Trained.on(bench.installation(), FUNDS, RULES)
        script = [sys.executable, BARE_SCRIPT, FUNDS, *TAXONOMIES]
        return trained.importing + trained.training, seconds(subprocess.check_call, script)

    ours, bare = map(median, zip(*(turn() for _ in range(3)), strict=True))
    work = "`import`, then `train --recipe quick`, on `funds.csv`"
    yield Figure(work, ours, "a bare scikit-learn script", bare, "2×")


def train_on_few_funds(bench: Bench) -> Iterator[Figure]:
    """Some classes are too small to learn here, so the encoder runs too if it is installed."""
    file = bench.universe(FEW_FUNDS)
    ours = median(Trained.on(bench.installation(), file).training for _ in range(3))
    before = Trained.on(bench.released(), file).training
    yield Figure(f"`train --recipe quick` on {FEW_FUNDS:,} funds", ours, RELEASED, before, "3 s")


def extract(bench: Bench) -> Iterator[Figure]:
    kids, installation = sorted((DATA / "kid").glob("*.pdf")), bench.installation()

    def pdftotext() -> None:
        for kid in kids:
            subprocess.run(["pdftotext", kid, "-"], capture_output=True, check=True)

    turns = [(seconds(installation.run, "extract", *kids), seconds(pdftotext)) for _ in range(3)]
    ours, theirs = map(median, zip(*turns, strict=True))
    yield Figure(f"`extract` on {len(kids)} KIDs", ours, "`pdftotext` on each", theirs, "2.5×")


def large_corpus(bench: Bench) -> Iterator[Figure]:
    times = []
    for installation in (bench.installation(), bench.released()):
        trained = Trained.on(installation, bench.universe(bench.funds))
        exporting = seconds(installation.run, "export", "export.csv")
        times.append((trained.importing, trained.training, exporting))
    for work, ours, before in zip(("import", "`quick`", "export"), *times, strict=True):
        yield Figure(f"{bench.funds:,} funds: {work}", ours, RELEASED, before, "0.33×")


def small_command(bench: Bench) -> Iterator[Figure]:
    both = (bench.installation(), bench.released())
    for installation in both:
        installation.run("demo", "load")
    turns = [[seconds(each.run, "taxonomy", "list") for each in both] for _ in range(7)]
    ours, before = map(median, zip(*turns, strict=True))
    yield Figure("`taxonomy list`", ours, RELEASED, before, "0.7 s")
