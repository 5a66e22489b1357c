from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.tables import save_table
from kiidweb.corpus.selectors.attributes import get_attribute
from kiidweb.corpus.services.attributes import set_notation
from kiidweb.readers.sheets.values import Notation
from kiidweb.rulebook.selectors.figures import RuleFigures, rules_of
from kiidweb.rulebook.selectors.proposed import proposed_rules
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.workshop.files import decision_table, decision_table_file

Output = tuple[dict[str, Any], str]


class Command(KiidwebCommand):
    help = "Load, write and list the decision table, whose rules give share classes their classes."

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

        def action(name: str, summary: str) -> CommandParser:
            subparser: CommandParser = subcommands.add_parser(
                name, help=summary, description=summary
            )
            self.add_json_argument(subparser)
            return subparser

        load = action("load", "replace the rules of each taxonomy that a sheet names")
        load.add_argument("file", type=Path)
        load.add_argument("--dry-run", action="store_true", help="show the effect, change nothing")
        load.add_argument("--why", default="", help="the reason, for the history")
        action("dump", "write all rules to a sheet (.csv, .xlsx)").add_argument("file", type=Path)
        action("list", "list the rules, with what each decides")
        action("propose", "show rules that the labels follow").add_argument("taxonomy")
        notation = action("notation", "say how a column of numbers or dates is written")
        notation.add_argument("attribute")
        notation.add_argument("notation", choices=[each.value for each in Notation])

    def handle(self, *args: Any, **options: Any) -> None:
        self.report(options, *_run(options))


def _run(options: dict[str, Any]) -> Output:
    match options["action"]:
        case "load":
            # Imported here because the preview code is slow to import, and `rules list` does not
            # need it.
            from kiidweb.workshop.management.taxonomy_actions import load

            return load(options["file"], decision_table_file, options)
        case "dump":
            header, rows = decision_table()
            save_table(options["file"], header, rows)
            return {"file": str(options["file"]), "rules": len(rows)}, f"Wrote {options['file']}."
        case "notation":
            attribute = get_attribute(options["attribute"])
            set_notation(attribute=attribute, notation=options["notation"], by=None)
            result = {"attribute": attribute.name, "notation": attribute.notation}
            return result, f"{attribute} is now read as {attribute.notation}."
        case "propose":
            return _proposed(options["taxonomy"])
    rules = [rule for taxonomy in live_taxonomies() for rule in rules_of(taxonomy)]
    text = "\n".join(map(_line, rules)) or "There is no rule yet."
    return {"rules": [rule.model_dump() for rule in rules]}, text


def _line(rule: RuleFigures) -> str:
    where = ", ".join(f"{heading} “{cell}”" for heading, cell in rule.when.items()) or "always"
    audit = f" Audit: {rule.audit_errors:,} wrong of {rule.audited:,}." if rule.audited else ""
    return (
        f"{rule.taxonomy} {rule.position}. {rule.name}: {rule.gives}, where {where}. "
        f"Share classes decided: {rule.decided_share_classes:,}. "
        f"Exceptions: {rule.exceptions:,}.{audit}"
    )


def _proposed(taxonomy: str) -> Output:
    found = proposed_rules(get_taxonomy(taxonomy))
    lines = [
        f"{rule.name}: {rule.gives} in {rule.agreeing:,} of {rule.labelled:,} funds, "
        f"of {rule.houses:,} houses"
        for rule in found
    ]
    text = "\n".join(lines) or "The labels follow no value closely enough for a rule."
    return {"rules": [rule.model_dump() for rule in found]}, text
