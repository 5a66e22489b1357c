"""Import, `quick`, export, the desk and the table, at two sizes of corpus.

python -m benchmarks.scale [--funds 10000 100000]
"""

import argparse
from statistics import median

from benchmarks.desk import confirm, deal
from benchmarks.installation import temporary
from benchmarks.speed.bench import seconds
from benchmarks.universe import write_universe

ROUNDS = 40
TABLE_VIEWS = {
    "table": "",
    "table, searched": "?q=emerging+bonds",
    "table, filtered": "?taxonomy=asset&label=Bond",
    "table, least sure first": "?taxonomy=asset&status=unlabelled&sort=confidence",
}


def measure(funds: int) -> dict[str, float]:
    with temporary() as installation:
        file = write_universe(installation.data / "universe.csv", funds)
        times = {
            "import": seconds(installation.run, "import", file),
            "quick, with suggestions and queues": seconds(
                installation.run, "train", "--recipe", "quick"
            ),
            "export": seconds(installation.run, "export", "export.csv"),
        }
        with installation.serving("--queue"):
            site = installation.signed_in("analyst")
            requests = {"confirm and next": lambda: confirm(site, deal(site))} | {
                name: lambda query=query: site.get(f"/funds/{query}").raise_for_status()
                for name, query in TABLE_VIEWS.items()
            }
            for name, request in requests.items():
                times[name] = median(seconds(request) for _ in range(ROUNDS))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, nargs=2, default=[10_000, 100_000])
    sizes = parser.parse_args().funds
    small, large = map(measure, sizes)
    print(f"| | {sizes[0]:,} funds | {sizes[1]:,} funds | ratio |\n|---|---|---|---|")
    for name in small:
        both = (f"{s:.1f} s" if s > 1 else f"{1000 * s:.0f} ms" for s in (small[name], large[name]))
        print(f"| {name} | {' | '.join(both)} | {large[name] / small[name]:.1f} |")


if __name__ == "__main__":
    main()
