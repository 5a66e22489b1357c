"""The `kiidweb` command, which is Django's `manage.py`."""

import atexit
import gc
import os
import sys

from django.conf import settings
from django.core.management import execute_from_command_line


def main() -> None:
    # Starting up and bulk work make many objects and little garbage. Ending needs no collection.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ["DJANGO_SETTINGS_MODULE"] = "kiidweb.settings"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A backup must not make an installation out of a mistyped path.
    if sys.argv[1:2] != ["backup"]:
        try:
            settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            sys.exit(f"Cannot make the data folder {settings.DATA_DIR}: {error.strerror}.")
    execute_from_command_line(["kiidweb", *sys.argv[1:]])
