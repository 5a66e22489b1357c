import json
import shutil
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import pytest
from django.conf import settings
from filelock import FileLock

from benchmarks.installation import Installation
from benchmarks.released import ABSENT, COMMIT, unpack_released
from tests.conftest import require

FILL = Path(__file__).with_name("fill_released.py")


@dataclass
class Released:
    folder: Path

    @property
    def seen(self):
        return json.loads((self.folder / "seen.json").read_text())

    def installation(self, data, *, program=(sys.executable, "-m", "kiidweb"), **environment):
        return Installation(data, {"PYTHONPATH": str(self.folder / "code"), **environment}, program)


@pytest.fixture(scope="session")
def released(pytestconfig):
    """The released code, and an installation that it filled. Kept until the filling changes."""
    folder = pytestconfig.cache.mkdir(COMMIT) / sha256(FILL.read_bytes()).hexdigest()[:12]
    with FileLock(f"{folder}.lock"):
        if not (folder / "backup.zip").exists():
            shutil.rmtree(folder, ignore_errors=True)
            require(unpack_released(folder / "code"), ABSENT)
            Released(folder).installation(
                folder / "data",
                program=(sys.executable, str(FILL)),
                DJANGO_SETTINGS_MODULE="kiidweb.settings",
                KIIDWEB_TERMS_MODEL=settings.TERMS_MODEL,
            ).run(folder)
    return Released(folder)
