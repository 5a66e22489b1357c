"""The `kiidweb` command, which is Django's `manage.py`."""

import gc
import os
import sys
from textwrap import wrap

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class

from kiidweb.core.garbage import collect_seldom


def main() -> None:
    gc.disable()
    os.environ["DJANGO_SETTINGS_MODULE"] = "kiidweb.settings"
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Do not create the data folder for a backup: a mistyped path would become an empty
    # installation.
    if sys.argv[1:2] != ["backup"]:
        try:
            settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            sys.exit(f"Cannot make the data folder {settings.DATA_DIR}: {error.strerror}.")
    django.setup()
    collect_seldom()
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_overview())
    else:
        execute_from_command_line(["kiidweb", *sys.argv[1:]])


def _overview() -> str:
    """List kiidweb's own commands. Django's, such as `flush`, still work but are not listed."""
    from kiidweb.core.commands import KiidwebCommand  # Needs the apps to be loaded.

    lines = ["usage: kiidweb COMMAND [options]", ""]
    for name, app in sorted(get_commands().items()):
        command = load_command_class(app, name) if app.startswith("kiidweb.") else None
        if isinstance(command, KiidwebCommand):
            about = command.help.partition("\n")[0]
            lines += wrap(about, 100, initial_indent=f"  {name:14}", subsequent_indent=" " * 16)
    return "\n".join([*lines, "", "`kiidweb COMMAND --help` lists a command's options."])
