from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.system.restore import restore


class Command(KiidwebCommand):
    help = "Fill an empty installation from a backup, on either database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with self.steps() as report:
            missing = restore(file, report)
        self.stdout.write(f"Restored {file}.")
        if missing:
            self.stderr.write(f"The backup lacks these stored files: {', '.join(missing)}.")
