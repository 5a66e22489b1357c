from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.taxonomy import selectors

# Each subcommand's help and arguments. An edit's arguments are the fields of its action.
EDITS = {
    "add": ("add a class", "name", "--definition", "--parent", "--code"),
    "define": ("write a class's definition", "name", "definition"),
    "rename": ("rename a class; the old name stays as an alias", "name", "to"),
    "merge": ("merge classes into an existing or a new one", "classes", "--into"),
    "drop": ("drop (archive) classes; their funds go back to the queue", "classes"),
    "split": (
        "split a class; its funds keep the old class until they are relabelled",
        "name",
        "--into …",
    ),
    "bring-back": ("make a merged, dropped or split class a class again", "name"),
    "describe": ("give a class a code, or a name in a language", "name", "--code", "--in"),
    "parent": ("put classes under another, or at the top level", "classes", "--under"),
    "when": ("apply only where another taxonomy has given classes", "--if", "--otherwise"),
    "always": ("remove the conditions: apply to all funds",),
    "multiple": ("let a fund have several classes", "--only-one"),
    "link": ("count a confusion of two classes as a near miss", "classes"),
    "link-siblings": ("link all classes that share a parent", "--of"),
    "unlink": ("remove a link", "classes"),
    "scale": ("order classes, and link each to the next", "classes"),
    "keyword": ("point a phrase to a class, or hide it", "phrase", "--points-to", "--off"),
    "remove-keyword": ("remove a keyword", "phrase"),
    "undo": ("take back the newest edit",),
    "restore": ("go back to a version", "number"),
    "archive": ("archive a taxonomy", "--bring-back"),
}
OTHERS = {
    "list": ("list the taxonomies",),
    "show": ("show classes, links and keywords", "taxonomy"),
    "versions": ("show who changed what and why", "taxonomy"),
    "compare": ("show the changes between two versions", "taxonomy", "first", "second"),
    "advice": ("show a condition that the labels follow, and confused classes", "taxonomy"),
    "hits": ("show the funds that a keyword would hit", "taxonomy", "phrase", "--points-to"),
    "create": ("add an empty taxonomy", "taxonomy", "--why"),
    "dump": ("write every taxonomy to a rules file, or to a sheet (.xlsx, .csv)", "file"),
    "load": ("load a rules file, or a methodology sheet", "file", "--why", "--dry-run"),
    "starter": ("load a methodology to start from", "--why", "--dry-run"),
    "categories": ("load a category table", "taxonomy", "file", "--why", "--dry-run"),
    "preset": ("load the published taxonomies", "--why", "--dry-run"),
}
ARGUMENTS: dict[str, dict[str, Any]] = {
    "classes": {"nargs": "+", "metavar": "class"},
    "file": {"type": Path},
    "number": {"type": int},
    "first": {"type": int},
    "second": {"type": int},
    "--into": {"required": True, "metavar": "CLASS"},
    "--into …": {"dest": "classes", "required": True, "nargs": "+", "metavar": "CLASS"},
    "--under": {"dest": "parent", "metavar": "CLASS", "help": "an existing or a new class"},
    "--of": {"dest": "classes", "nargs": "+", "metavar": "PARENT", "help": "only under these"},
    "--in": {"dest": "names", "nargs": 2, "action": "append", "metavar": ("LANGUAGE", "NAME")},
    "--if": {
        **{"dest": "conditions", "nargs": "+", "action": "append", "required": True},
        **{"metavar": ("TAXONOMY", "CLASS"), "help": "conditions on other taxonomies stay"},
    },
    "--otherwise": {
        "metavar": "CLASS",
        "help": "the class that the other funds get (default: none)",
    },
    "--only-one": {"dest": "multiple", "action": "store_false"},
    "--definition": {"default": ""},
    "--points-to": {"metavar": "CLASS", "help": "without it, the phrase is hidden from the model"},
    "--off": {"dest": "enabled", "action": "store_false", "help": "keep it, switched off"},
    "--bring-back": {"dest": "archived", "action": "store_false"},
    "--why": {"default": "", "help": "the reason, for the history"},
    "--dry-run": {"action": "store_true", "help": "show the effect and change nothing"},
    "--if-version": {"type": int, "metavar": "N", "help": "refuse unless this is the newest"},
}


class Command(KiidwebCommand):
    help = "Edit taxonomies, see the effect first, and undo it."

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        for name, (summary, *arguments) in (EDITS | OTHERS).items():
            if name in EDITS:
                arguments = ["taxonomy", *arguments, "--why", "--dry-run", "--if-version"]
            subparser = subcommands.add_parser(name, help=summary, description=summary)
            for argument in arguments:
                subparser.add_argument(argument.removesuffix(" …"), **ARGUMENTS.get(argument, {}))
            self.add_json_argument(subparser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "list":
            self.report(options, *_listing())
            return
        # Imported here because previews and sheets are slow to import, and `list` does not need
        # them.
        from kiidweb.workshop.management.taxonomy_actions import edit, other

        self.report(options, *(edit(options) if options["action"] in EDITS else other(options)))


def _listing() -> tuple[dict[str, Any], str]:
    found = list(selectors.visible_taxonomies())
    rows = [{"name": t.name, "version": t.version, "state": t.state} for t in found]
    lines = [f"{t}: {len(t.rules.classes)} classes, version {t.version}, {t.state}" for t in found]
    return {"taxonomies": rows}, "\n".join(lines) or "There is no taxonomy yet."
