"""The rows that time whole commands, start-up included."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.reference import DATA, FUNDS, TAXONOMIES
from benchmarks.speed.bench import RELEASED, Bench, Figure, Trained, seconds

BARE_SCRIPT = Path(__file__).with_name("bare_script.py")


def import_and_train(bench: Bench) -> Iterator[Figure]:
    ours = bench.reference.importing + bench.reference.training
    bare = seconds(subprocess.check_call, [sys.executable, BARE_SCRIPT, FUNDS, *TAXONOMIES])
    work = "`import`, then `train --recipe quick`, on `funds.csv`"
    yield Figure(work, ours, "a bare scikit-learn script", bare, "2.5×")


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
