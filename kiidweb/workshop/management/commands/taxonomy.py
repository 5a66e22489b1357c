from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.spelling import spelling_key
from kiidweb.core.storage import new_file
from kiidweb.jobs.execution import run_now
from kiidweb.taxonomy import rulesfile, selectors, services
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.structure import When
from kiidweb.workshop.files import as_rules_file, dumped
from kiidweb.workshop.management import printing
from kiidweb.workshop.selectors.advice import advice_on
from kiidweb.workshop.selectors.description import describe
from kiidweb.workshop.selectors.figures import held_out, is_restructured, needs_refit
from kiidweb.workshop.selectors.hits import keyword_hits
from kiidweb.workshop.services import (
    ACTION,
    Action,
    load_rules,
    parse,
    preview_action,
    preview_rules,
    take_action,
)

Options = dict[str, Any]
Output = tuple[dict[str, Any], str]

# Each subcommand's help and arguments. An edit's arguments are the fields of its action.
EDITS = {
    "add": ("add a class", "name", "--definition", "--parent", "--code"),
    "define": ("write a class's definition", "name", "definition"),
    "rename": ("rename a class; the old name stays as an alias", "name", "to"),
    "merge": ("merge classes into an existing or a new one", "classes", "--into"),
    "drop": ("drop (archive) classes; their funds go back to the queue", "classes"),
    "split": ("split a class; its funds read as it until they are decided", "name", "--into …"),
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
    "--otherwise": {"metavar": "CLASS", "help": "what the other funds read as; else blank"},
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
        self.report(options, *(_edit(options) if options["action"] in EDITS else _other(options)))


def _edit(options: Options) -> Output:
    taxonomy = selectors.get_taxonomy(options["taxonomy"], archived_too=True)
    action = _action(taxonomy, options)
    seen = taxonomy.version if options["if_version"] is None else options["if_version"]
    selectors.check_unchanged(taxonomy, seen)
    effect = preview_action(taxonomy, action)
    if not options["dry_run"]:
        take_action(taxonomy, action, seen_version=seen, by=None, why=options["why"])
        _refit_if_needed()
    result = effect.model_dump() | {"version": taxonomy.version}
    return result, printing.effects([effect], dry_run=options["dry_run"])


def _action(taxonomy: Taxonomy, options: Options) -> Action:
    if options["action"] == "always":
        return When()
    if options["action"] == "when":
        given = {ruling: classes for ruling, *classes in options["conditions"]}
        others = {c.taxonomy: list(c.classes) for c in taxonomy.rules.applies_when}
        others = {
            k: v for k, v in others.items() if spelling_key(k) not in map(spelling_key, given)
        }
        kept = taxonomy.rules.otherwise if others else None
        return When(others | given, options["otherwise"] or kept)
    fields = {name: value for name, value in options.items() if value is not None}
    return parse(ACTION, fields | {"names": dict(fields.get("names", ()))})


def _other(options: Options) -> Output:
    match options["action"]:
        case "list":
            found = list(selectors.visible_taxonomies())
            rows = [{"name": t.name, "version": t.version, "state": t.state} for t in found]
            return {"taxonomies": rows}, printing.taxonomies(found)
        case "create":
            new = services.create_taxonomy(name=options["taxonomy"], by=None, why=options["why"])
            return {"name": new.name, "version": new.version}, f"Created “{new}”."
        case "dump":
            content = dumped(options["file"].suffix.lower().removeprefix("."))
            with new_file(options["file"]) as file:
                file.write(content)
            return {"file": str(options["file"])}, f"Wrote {options['file']}."
        case "load" | "preset":
            return _load(options.get("file", rulesfile.PUBLISHED), options)
        case _:
            return _read(selectors.get_taxonomy(options["taxonomy"], archived_too=True), options)


def _read(taxonomy: Taxonomy, options: Options) -> Output:
    match options["action"]:
        case "versions":
            history = taxonomy.versions.all()
            rows = history.values("number", "summary", "why", "at", "undone", "by__username")
            versions = [{"by": row.pop("by__username"), **row} for row in map(dict, rows)]
            return {"versions": versions}, printing.versions(history.select_related("by"))
        case "compare":
            changes = selectors.changes_between(taxonomy, options["first"], options["second"])
            return {"changes": changes}, "\n".join(changes) or "The two are the same."
        case "advice":
            advice = advice_on(taxonomy, held_out(taxonomy))
            return advice.model_dump(), printing.advice(advice)
        case "hits":
            hits = keyword_hits(taxonomy, options["phrase"], options["points_to"])
            return hits.model_dump(), printing.hits(hits)
        case _:
            about = describe(taxonomy)
            return about.model_dump(), printing.description(about)


def _load(path: Path, options: Options) -> Output:
    with path.open("rb") as file:
        content = as_rules_file(file, path.name)
    effects = preview_rules(content)
    if not options["dry_run"]:
        seen = {effect.taxonomy: effect.version for effect in effects}
        load_rules(content, seen_versions=seen, by=None, why=options["why"])
        _refit_if_needed()
    result = {"taxonomies": [effect.model_dump() for effect in effects]}
    return result, printing.effects(effects, dry_run=options["dry_run"])


def _refit_if_needed() -> None:
    """There may be no worker, and a model cannot suggest a class that it never learned."""
    if any(needs_refit(t, t.rules) or is_restructured(t) for t in selectors.live_taxonomies()):
        run_now("runs.refresh")
