import csv
import io
import json

import pytest
from django.core.management import call_command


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
    """The export's rows, by id."""

    def run():
        call_command("export", str(tmp_path / "export.csv"), stdout=io.StringIO())
        with (tmp_path / "export.csv").open(encoding="utf-8", newline="") as file:
            return {row["fund_id"]: row for row in csv.DictReader(file)}

    return run
