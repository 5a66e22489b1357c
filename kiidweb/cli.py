"""The `kiidweb` command, which is Django's `manage.py`."""

import gc
import os
import sys

import django
from django.conf import settings
from django.core.management import execute_from_command_line

from kiidweb.core.garbage import collect_seldom


def main() -> None:
    gc.disable()
    os.environ["DJANGO_SETTINGS_MODULE"] = "kiidweb.settings"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A backup must not make an installation out of a mistyped path.
    if sys.argv[1:2] != ["backup"]:
        try:
            settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            sys.exit(f"Cannot make the data folder {settings.DATA_DIR}: {error.strerror}.")
    django.setup()
    collect_seldom()
    execute_from_command_line(["kiidweb", *sys.argv[1:]])
