"""Each kind of work beside its yardstick, both measured in this run.

python -m benchmarks.speed                      # every row
python -m benchmarks.speed quick extract        # some
python -m benchmarks.speed --funds 10000        # a smaller corpus for `scale`, `firm` and `million`
python -m benchmarks.speed firm million --keep FOLDER --database URL    # build them only once
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

from benchmarks.speed import commands, firm, models, serving
from benchmarks.speed.bench import Bench

ROWS = {
    "quick": commands.import_and_train,
    "quick-few": commands.train_on_few_funds,
    "extract": commands.extract,
    "desk": serving.confirm_and_next,
    "refit": serving.correction_to_suggestions,
    "scale": commands.large_corpus,
    "firm": firm.on_sqlite,
    "million": firm.on_postgresql,
    "crowd-sqlite": serving.crowd_on_sqlite,
    "crowd-postgres": serving.crowd_on_postgresql,
    "encoder": models.encoder_scoring,
    "command": commands.small_command,
    "fund-page": serving.long_fund_page,
    "map": serving.map_zoom,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument(
        "--funds",
        type=int,
        default=100_000,
        help="in `scale` and `firm`; `million` has ten times as many",
    )
    parser.add_argument("--team-funds", type=int, default=10_000, help="in `refit` and `crowd-…`")
    parser.add_argument("--keep", type=Path, help="a folder for the data of `firm` and `million`")
    parser.add_argument("--database", default="", help="a PostgreSQL URL for `million`")
    parser.add_argument(
        "--cpu-time", action="store_true", help="for `firm` and `million` on a busy machine"
    )
    options = parser.parse_args()
    if "million" in (options.rows or ROWS) and bool(options.keep) != bool(options.database):
        parser.error("To keep the million, give both --keep and --database.")
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"There is no row {min(unknown)}.")

    failed = False
    print("| Work | Figure | Yardstick | Its figure | Ratio | Aim |\n|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            Path(folder),
            options.funds,
            options.team_funds,
            options.keep,
            options.database,
            options.cpu_time,
        )
        for name in options.rows or ROWS:
            try:
                for figure in ROWS[name](bench):
                    print(figure, flush=True)
            # Go on, so that one failure does not lose the other rows, which took long to measure.
            except Exception:
                traceback.print_exc()
                print(f"| {name} | failed | | | | |", flush=True)
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
