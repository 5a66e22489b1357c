from dataclasses import asdict
from typing import Any

from django.core.management import CommandError, CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.providers.models import Providers
from kiidweb.providers.services import try_providers


class Command(KiidwebCommand):
    help = "Test the language model and DeepL with a made-up sentence."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["test"])
        self.add_json_argument(parser)

    def handle(self, **options: Any) -> None:
        results = try_providers(Providers.load())
        lines = "\n".join(f"{result.destination}: {result.message}" for result in results)
        self.report(options, {"providers": list(map(asdict, results))}, lines)
        if not all(result.works for result in results):
            raise CommandError("A provider does not work. Check its settings under Providers.")
