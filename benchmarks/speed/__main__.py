"""Each kind of work beside its yardstick, both measured in this run.

python -m benchmarks.speed                      # every row
python -m benchmarks.speed quick extract        # some
python -m benchmarks.speed --funds 10000        # a smaller corpus for `scale`
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

from benchmarks.speed import commands, models, serving
from benchmarks.speed.bench import Bench

ROWS = {
    "quick": commands.import_and_train,
    "quick-few": commands.train_on_few_funds,
    "extract": commands.extract,
    "desk": serving.confirm_and_next,
    "refit": serving.correction_to_suggestions,
    "scale": commands.large_corpus,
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
    parser.add_argument("--funds", type=int, default=100_000, help="in the row `scale`")
    parser.add_argument("--team-funds", type=int, default=10_000, help="in `refit` and `crowd-…`")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"There is no row {min(unknown)}.")

    failed = False
    print("| Work | Figure | Yardstick | Its figure | Ratio | Aim |\n|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.funds, options.team_funds)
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
