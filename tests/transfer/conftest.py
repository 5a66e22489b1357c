import csv
import io
import json

import pytest
from django.core.management import call_command

from kiidweb.corpus.services.funds import correct_fund
from tests.transfer.steps import fund


@pytest.fixture
def imported(db, tmp_path):
    """`imported(line, line, …, flags=[…])` imports a CSV by command, and returns its JSON."""

    def run(*lines, flags=(), path=None):
        if path is None:
            path = tmp_path / "funds.csv"
            path.write_text("\n".join(lines), encoding="utf-8")
        printed = io.StringIO()
        call_command("import", str(path), *flags, "--json", stdout=printed)
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def exported(db, tmp_path):
    """The export's rows, by id. Who decided and when is left out, unless it is asked for."""

    def run(*flags, with_deciders=False):
        call_command("export", str(tmp_path / "export.csv"), *flags, stdout=io.StringIO())
        with (tmp_path / "export.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        return {
            row["fund_id"]: {
                heading: cell
                for heading, cell in row.items()
                if with_deciders or not heading.endswith(("_by", "_at"))
            }
            for row in rows
        }

    return run


@pytest.fixture
def correct(user):
    """An analyst's correction of the fund with an id."""

    def run(code, **changes):
        its = fund(code)
        correct_fund(fund=its, seen_document=its.document.pk, by=user("analyst"), **changes)

    return run
