"""The `kiidweb` command, which is Django's `manage.py`."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kiidweb.settings"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    execute_from_command_line(["kiidweb", *sys.argv[1:]])
