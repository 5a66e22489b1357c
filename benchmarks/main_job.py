"""From an upload of the reference funds to a suggestion on each, and how good those are."""

import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.installation import cost_of, temporary, wait_until_idle
from benchmarks.reference import FUNDS, RULES, TAXONOMIES, read_rows
from benchmarks.servers import eventually
from classifier.scores import calibration_error


def main() -> None:
    with temporary() as installation:
        site = installation.api("expert")

        def is_scored() -> bool:
            chunks = site.get("/api/jobs/?kind=runs.score").json()["results"]
            return bool(chunks) and all(chunk["state"] == "done" for chunk in chunks)

        with installation.serving() as server:
            eventually(lambda: not site.get("/health").json()["queues_without_worker"])
            with cost_of(server) as cost, FUNDS.open("rb") as file:
                site.post("/api/imports/", {"apply": "true"}, files={"files": file})
                eventually(is_scored, seconds=600, every=0.5)
            wait_until_idle(site)
        installation.run("export", "funds.csv")
        funds = read_rows(installation.data / "funds.csv")
        assert all(fund[f"{name}_suggested"] for fund in funds for name in TAXONOMIES)
        print(
            f"Upload to a suggestion on all {len(funds):,} rows: {cost.seconds:.0f} s, "
            f"{cost.megabytes:,.0f} MB for the server and its workers together.\n"
        )

        installation.run("taxonomy", "load", RULES)
        run = installation.run("train", "--recipe", "quick", "--json")
        with tempfile.TemporaryDirectory() as folder:
            installation.run("report", run["run"], "--output", folder)
            errors = [_calibration_error(Path(folder, f"{t}-predictions.csv")) for t in TAXONOMIES]

    f1 = [run["taxonomies"][name]["macro_f1"] for name in TAXONOMIES]
    print(f"| | {' | '.join(TAXONOMIES)} | mean |\n|{'---|' * (len(TAXONOMIES) + 2)}")
    for title, values in (("macro-F1", f1), ("calibration error", errors)):
        print(f"| {title} | {' | '.join(f'{v:.3f}' for v in [*values, mean(values)])} |")


def _calibration_error(predictions: Path) -> float:
    rows = read_rows(predictions)
    confidence = np.array([float(row[row["predicted"]]) for row in rows])
    return calibration_error(confidence, np.array([r["truth"] == r["predicted"] for r in rows]))


if __name__ == "__main__":
    main()
