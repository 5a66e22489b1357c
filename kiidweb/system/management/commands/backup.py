from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.system.backup import back_up


class Command(KiidwebCommand):
    help = "Write the whole installation to one file. Others can go on working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with self.steps() as report:
            back_up(file, report)
        self.stdout.write(f"Backed up to {file}.")
