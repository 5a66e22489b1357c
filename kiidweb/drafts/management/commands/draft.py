import argparse
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.core.tables import save_table
from kiidweb.corpus.selectors.clients import get_client
from kiidweb.drafts import services
from kiidweb.drafts.impact import NOTICE_HEADER, Impact
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.drafts.selectors import DraftedTaxonomies, get_draft
from kiidweb.drafts.serializers import DraftImpactSerializer, MethodologyDraftSerializer
from kiidweb.workshop import files
from kiidweb.workshop.management.commands import taxonomy
from kiidweb.workshop.management.taxonomy_actions import action_of, refit_if_needed

Options = dict[str, Any]
ACTIONS = {
    "create": "start a draft",
    "date": "set or clear the day on which the draft takes effect",
    "edit": "add an edit, written as for `kiidweb taxonomy`",
    "rules": "add a decision table",
    "remove-edit": "remove an edit from the draft",
    "show": "show the draft's edits, and what they would do",
    "notice": "write a file of the cells that would change, for clients",
    "apply": "put the draft into effect now",
    "undo": "undo all of the draft's edits",
    "delete": "delete the draft",
}


class Command(KiidwebCommand):
    help = "Collect edits of the methodology in a draft, announce them, and apply them together."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        self.add_json_argument(actions.add_parser("list", help="list the drafts"))
        of = {name: actions.add_parser(name, help=summary) for name, summary in ACTIONS.items()}
        for each in of.values():
            each.add_argument("name")
            self.add_json_argument(each)
        for name in ("create", "date"):
            of[name].add_argument("--on", type=date.fromisoformat, metavar="YYYY-MM-DD")
        of["edit"].add_argument(
            "words", nargs=argparse.REMAINDER, help="such as: merge size Mid Small --into Smid"
        )
        of["rules"].add_argument("file", type=Path)
        of["remove-edit"].add_argument("number", type=int, help="as `show` lists it")
        of["notice"].add_argument("file", type=Path, help="ending in .csv, .xlsx or .jsonl")
        of["notice"].add_argument("--client", metavar="NAME", help="for this client only")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        services.apply_due_drafts()
        if action == "list":
            drafts = MethodologyDraft.objects.all()
            rows = MethodologyDraftSerializer(drafts, many=True).data
            lines = "\n".join(map(_heading, drafts)) or "There are no drafts."
            self.report(options, {"drafts": rows}, lines)
            return
        if action == "create":
            services.create_draft(name=options["name"], effective_on=options["on"], by=None)
        draft = get_draft(options["name"])
        if action == "delete":
            services.delete_draft(draft=draft)
            self.report(options, {"name": draft.name}, f"Deleted “{draft}”.")
        else:
            _act(action, draft, options)
            self.report(options, *_described(draft, with_impact=action in ("show", "notice")))


def _act(action: str, draft: MethodologyDraft, options: Options) -> None:
    match action:
        case "date":
            services.set_date(draft=draft, effective_on=options["on"])
        case "edit":
            _add_edit(draft, options["words"])
        case "rules":
            _add_file(draft, options["file"], files.decision_table_file)
        case "remove-edit":
            services.remove_edit(draft=draft, number=options["number"])
        case "notice":
            client = get_client(options["client"]) if options["client"] else None
            save_table(options["file"], NOTICE_HEADER, Impact(draft).notice(client), for_excel=True)
        case "apply":
            services.apply_draft(draft=draft, by=None)
            refit_if_needed()
        case "undo":
            services.undo_draft(draft=draft, by=None)
            refit_if_needed()


def _add_edit(draft: MethodologyDraft, words: list[str]) -> None:
    given = vars(taxonomy.Command().create_parser("kiidweb draft", "edit").parse_args(words))
    if given.get("dry_run") or given.get("if_version") is not None:
        raise Refused(
            "--dry-run and --if-version do not go with a draft, which changes nothing yet."
        )
    if given["action"] in taxonomy.EDITS:
        drafted = DraftedTaxonomies(draft).get(given["taxonomy"])
        action = action_of(drafted, given)
        services.add_action(
            draft=draft, taxonomy=drafted.name, action=action, by=None, why=given["why"]
        )
    elif given["action"] == "load":
        _add_file(draft, given["file"], files.as_rules_file, given["why"])
    elif given["action"] == "categories":
        read = partial(files.category_table_file, taxonomy=given["taxonomy"])
        _add_file(draft, given["file"], read, given["why"])
    else:
        raise Refused(f"“{given['action']}” is not an edit that a draft can hold.")


def _add_file(
    draft: MethodologyDraft,
    path: Path,
    read: Callable[[IO[bytes], str], files.RulesFile],
    why: str = "",
) -> None:
    with path.open("rb") as file:
        services.add_file(draft=draft, content=read(file, path.name).content, by=None, why=why)


def _heading(draft: MethodologyDraft) -> str:
    if draft.applied_at:
        return f"{draft}: {draft.state}, applied on {draft.applied_at:%Y-%m-%d}"
    when = f"on {draft.effective_on}" if draft.effective_on else "when an expert says"
    return f"{draft}: takes effect {when}"


def _described(draft: MethodologyDraft, *, with_impact: bool) -> tuple[dict[str, Any], str]:
    result = dict(MethodologyDraftSerializer(draft).data)
    lines = [_heading(draft), *(f"{edit.pk:>5}  {edit}" for edit in draft.edits.all())]
    if result["obstacle"] and result["edits"]:
        lines.append(f"It cannot take effect as it is. {result['obstacle']}")
    if with_impact and not (draft.applied_at or result["obstacle"]):
        result |= DraftImpactSerializer(Impact(draft)).data
        lines += [
            f"Share classes that would move: {result['share_classes_moving']:,}",
            *(f"  for {client}: {count:,}" for client, count in result["clients"].items()),
            f"Funds that would need an analyst: {result['for_analysts']:,}",
            *result["warnings"],
        ]
    return result, "\n".join(lines)
