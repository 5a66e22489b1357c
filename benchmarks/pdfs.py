"""How many of the reference KIIDs and KIDs come out as expected, and how fast."""

import argparse
import csv
import time

from benchmarks.reference import DATA
from kiidweb.readers.pdf.batch import Reading, read_files

FOLDER = DATA / "kiid"


def matches(reading: Reading, expected: dict[str, str]) -> bool:
    return any(
        found.isins == tuple(expected["isins"].split())
        and expected["name_contains"] in found.name
        and expected["policy_contains"] in found.policy
        and expected["policy_lacks"] not in found.policy
        for found in reading.extracts
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="times to read each PDF")
    rounds = parser.parse_args().rounds
    with (FOLDER / "expected.csv").open(encoding="utf-8") as file:
        expected = {row["file"]: row for row in csv.DictReader(file)}

    start = time.perf_counter()
    readings = list(read_files([(FOLDER / name, name) for name in expected] * rounds))
    seconds = time.perf_counter() - start

    right = {reading.file for reading in readings if matches(reading, expected[reading.file])}
    print("| As expected | PDFs read | Seconds | PDFs a second |\n|---|---|---|---|")
    print(
        f"| {len(right)} of {len(expected)} | {len(readings)} | {seconds:.1f} "
        f"| {len(readings) / seconds:.1f} |"
    )


if __name__ == "__main__":
    main()
