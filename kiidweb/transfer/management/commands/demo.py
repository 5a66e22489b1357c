from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.jobs.execution import run_here
from kiidweb.transfer import services


class Command(KiidwebCommand):
    help = "Load the demo's fictional, model-written funds into an empty corpus, or remove them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["load", "remove"])

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "load":
            counts = run_here(services.load_demo(by=None, here=True))
            self.stdout.write(f"Loaded {counts['created']} fictional, model-written funds.")
        else:
            run_here(services.remove_demo(by=None, here=True))
            self.stdout.write("Removed the demo.")
