from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.knowledge.models import Phrase
from kiidweb.knowledge.selectors import get_phrase, mentions_in, phrases_by_concept
from kiidweb.knowledge.services import correct_class, remove_phrase, set_catch_all, set_phrase
from kiidweb.knowledge.understood import UnderstoodClass, understood
from kiidweb.taxonomy.selectors import get_taxonomy


class Command(KiidwebCommand):
    help = "Add to what the model knows of words, and correct how it understood a class."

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
        classes = actions.add_parser("classes", help="show how each class was understood")
        correcting = actions.add_parser("correct", help="say what a class means")
        catching = actions.add_parser("catch-all", help="choose the class for all other funds")
        for action in (classes, correcting, catching):
            action.add_argument("taxonomy")
        correcting.add_argument("name", metavar="class")
        correcting.add_argument(
            "means", nargs="?", default="", help="omit it to remove the correction"
        )
        catching.add_argument(
            "name", metavar="class", nargs="?", default="", help="omit it to let the model choose"
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if "taxonomy" in options:
            taxonomy = get_taxonomy(options["taxonomy"])
            if action == "correct":
                correct_class(
                    taxonomy=taxonomy, name=options["name"], means=options["means"], by=None
                )
            elif action == "catch-all":
                set_catch_all(taxonomy=taxonomy, name=options["name"], by=None)
            lines = [_line(each) for each in understood(taxonomy).classes]
        elif action == "add":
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


def _line(about: UnderstoodClass) -> str:
    remarks = [
        *about.means,
        *["The catch-all"] * about.catch_all,
        *["Not understood"] * (not about.understood),
        *(f"The same as {other}" for other in about.same_as),
        *(f"For example {fund.name}" for fund in about.examples[:1] if fund.name),
    ]
    return f"{about.name}  {'. '.join(remarks)}."
