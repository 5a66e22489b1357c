from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.knowledge.models import Phrase
from kiidweb.knowledge.selectors import get_phrase, mentions_in, phrases_by_concept
from kiidweb.knowledge.services import remove_phrase, set_phrase


class Command(KiidwebCommand):
    help = "Add to what the model knows of indices, places, sectors and instruments."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="list the added phrases")
        actions.add_parser("concepts", help="list every concept, with its phrases")
        actions.add_parser("read", help="show what is recognised in a text").add_argument("text")
        actions.add_parser("remove", help="remove an added phrase").add_argument("text")
        adding = actions.add_parser("add", help="add a phrase, or change what it means")
        adding.add_argument("text")
        adding.add_argument(
            "means",
            nargs="*",
            help="concepts (region:europe) or known words (Japan); with none, it means nothing",
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "add":
            lines = [f"{set_phrase(text=options['text'], meanings=options['means'], by=None)}."]
        elif action == "remove":
            remove_phrase(phrase=(phrase := get_phrase(options["text"])))
            lines = [f"Removed: {phrase}."]
        elif action == "concepts":
            lines = [f"{c}  {', '.join(phrases)}" for c, phrases in phrases_by_concept().items()]
        elif action == "read":
            found = mentions_in(options["text"])
            lines = [f"{m.words}  {', '.join(m.concepts)} ({m.role})" for m in found]
        else:
            lines = [str(phrase) for phrase in Phrase.objects.all()]
        self.stdout.write("\n".join(lines) or "None.")
