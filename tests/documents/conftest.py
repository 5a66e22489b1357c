import io
import json

import pytest
from django.core.management import call_command

from tests.transfer.conftest import correct, exported, imported  # noqa: F401


@pytest.fixture
def pdfs(db, tmp_path):
    """`pdfs(content, …)` imports PDFs by command, and returns its JSON."""

    def run(*contents):
        paths = [tmp_path / f"{number}.pdf" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        call_command("import", *map(str, paths), "--json", stdout=(printed := io.StringIO()))
        return json.loads(printed.getvalue())

    return run


@pytest.fixture
def documents(db):
    """Runs `kiidweb documents …`, and returns its JSON."""

    def run(*arguments):
        call_command("documents", *map(str, arguments), "--json", stdout=(printed := io.StringIO()))
        return json.loads(printed.getvalue())

    return run
