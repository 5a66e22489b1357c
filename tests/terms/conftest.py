from io import BytesIO

import pytest

from kiidweb.terms.services.imports import import_terms
from kiidweb.terms.sheets import read_sheet


@pytest.fixture
def imported(db):
    """`imported("Junk bond,Bonds", …)` imports these rows, and returns the report."""

    def import_rows(*rows, header="term,label"):
        file = BytesIO("\n".join([header, *rows]).encode())
        return import_terms(sheet=read_sheet(file, name="terms.csv"), by=None)

    return import_rows
