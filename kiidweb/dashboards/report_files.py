"""Writing a run's published files."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO

from classifier.constants import Fold
from classifier.reports import Report, TaxonomyResult
from kiidweb.core.tables import write_table, write_workbook
from kiidweb.corpus.selectors.history import first_codes
from kiidweb.dashboards.selectors.run_facts import about
from kiidweb.runs.models import Run
from kiidweb.runs.selectors.grades import Grade, fold_of
from kiidweb.taxonomy.models import Taxonomy

Writer = Callable[[IO[bytes]], None]

UNSAFE_IN_A_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.')
LONGEST_NAME = 55


def report_files(run: Run) -> dict[str, Writer]:
    """Return the function that writes each of a run's files, by file name."""
    codes = first_codes()
    results = {}
    for fit in run.fits.exclude(held_out_file="").select_related("taxonomy"):
        test = fold_of(fit, Fold.TEST)
        named = replace(test, classes=tuple(fit.classes[key]["name"] for key in test.classes))
        fund_ids, grade = [codes.get(pk, "") for pk in test.ids.tolist()], Grade.as_run(fit)
        results[fit.taxonomy] = TaxonomyResult(named, fund_ids, grade.intervals if grade else {})
    report = Report(about(run), run.details, {t.name: result for t, result in results.items()})
    return {
        f"run-{run.pk}.xlsx": lambda file: write_workbook(file, report.sheets()),
        f"run-{run.pk}.json": partial(_write_json, report),
        f"run-{run.pk}.pdf": partial(_write_pdf, report),
        **{_predictions_name(t): partial(_write_predictions, r) for t, r in results.items()},
    }


def _predictions_name(taxonomy: Taxonomy) -> str:
    safe = UNSAFE_IN_A_NAME.sub("_", taxonomy.name)[:LONGEST_NAME]
    return f"{safe if safe == taxonomy.name else f'{safe}-{taxonomy.pk}'}-predictions.csv"


def _write_json(report: Report, file: IO[bytes]) -> None:
    file.write(json.dumps(report.as_json(), ensure_ascii=False, indent=1).encode())


def _write_pdf(report: Report, file: IO[bytes]) -> None:
    from classifier.report_pdf import write_pdf  # Matplotlib is slow to import.

    write_pdf(file, report)


def _write_predictions(result: TaxonomyResult, file: IO[bytes]) -> None:
    write_table(file, "csv", *result.predictions())
