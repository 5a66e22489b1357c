"""The real settings, on a data folder that lasts for one test session."""

import atexit
import os
import shutil
import tempfile

os.environ["KIIDWEB_DATA"] = tempfile.mkdtemp(prefix="kiidweb-tests-")
atexit.register(shutil.rmtree, os.environ["KIIDWEB_DATA"], ignore_errors=True)
# The tests must never touch the installation that the environment may describe.
for name in (
    "DATABASE_URL",
    "KIIDWEB_BROKER_URL",
    "KIIDWEB_FILES",
    "KIIDWEB_STORAGE",
    "KIIDWEB_URL",
):
    os.environ[name] = os.environ.get(f"TEST_{name}", "")
# Tests run side by side, and their models are too small to gain from threads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Playwright runs an event loop in the thread that also uses the database.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from kiidweb.settings import *  # noqa: E402, F403
from kiidweb.settings import DATA_DIR, DATABASES, EMBEDDING_MODEL  # noqa: E402

TERMS_MODEL = EMBEDDING_MODEL
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that heartbeats and the live server get connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
