from datetime import date
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.history import first_codes
from kiidweb.corpus.selectors.likely_merges import proposed_funds
from kiidweb.corpus.selectors.regroupings import fund_with_id, get_share_class, regroupings_of
from kiidweb.corpus.services.closures import close_share_classes, reopen_share_classes
from kiidweb.corpus.services.folds import finish_reassignment
from kiidweb.corpus.services.regroupings import (
    merge_funds,
    split_off_share_classes,
    undo_regrouping,
)
from kiidweb.taxonomy.selectors import get_taxonomy

Options = dict[str, Any]


class Command(KiidwebCommand):
    help = "Close a fund, merge two that are one, split share classes off one, or undo any of it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", choices=["proposals", "merge", "split", "close", "reopen", "undo"]
        )
        parser.add_argument(
            "ids", nargs="*", metavar="ID", help="an id or ISIN; in a merge, the first fund stays"
        )
        merging = parser.add_argument_group("merge")
        for flag, whose in (("--keep", "first"), ("--take", "second")):
            merging.add_argument(
                flag,
                action="append",
                default=[],
                metavar="TAXONOMY",
                help=f"keep the {whose} fund's label in this taxonomy",
            )
        closing = parser.add_argument_group("close and reopen")
        closing.add_argument("--on", metavar="DATE", help="the day of closing, as YYYY-MM-DD")
        closing.add_argument("--into", metavar="ID", default="", help="the successor, or its ISIN")
        closing.add_argument("--why", metavar="TEXT", default="")
        closing.add_argument(
            "--whole-fund", action="store_true", help="the fund's other share classes too"
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, action: str, ids: list[str], **options: Any) -> None:
        if action == "proposals":
            codes = first_codes()
            pairs = [
                {"fund": codes[p.fund.pk], "other": codes[p.other.pk], "why": p.why}
                for p in proposed_funds()
            ]
            lines = ["{fund} {other}: {why}".format(**pair) for pair in pairs]
            self.report(options, {"proposals": pairs}, "\n".join(lines) or "Nothing to propose.")
            return
        if not ids or (action == "merge" and len(ids) != 2):
            raise Refused("Give two ids to merge, and at least one for any other action.")
        outcome = getattr(self, action)(ids, options)
        self.report(options, {"outcome": outcome}, outcome)

    def merge(self, ids: list[str], options: Options) -> str:
        fund, other = map(fund_with_id, ids)
        choices = {
            get_taxonomy(name, archived_too=True).pk: side.pk
            for flag, side in (("keep", fund), ("take", other))
            for name in options[flag]
        }
        return f"{merge_funds(fund=fund, other=other, choices=choices, by=None)}."

    def split(self, ids: list[str], options: Options) -> str:
        apart = split_off_share_classes(fund=fund_with_id(ids[0]), codes=ids, by=None)
        return f"“{apart}” is split off."

    def close(self, ids: list[str], options: Options) -> str:
        try:
            on = date.fromisoformat(options["on"] or "")
        except ValueError:
            raise Refused("Give the day of closing as --on YYYY-MM-DD.") from None
        return close_share_classes(on=on, into=options["into"], **_closure(ids, options))

    def reopen(self, ids: list[str], options: Options) -> str:
        outcome = reopen_share_classes(**_closure(ids, options))
        finish_reassignment()
        return outcome

    def undo(self, ids: list[str], options: Options) -> str:
        share_class = get_share_class(ids[0])
        if not share_class.is_live:
            return self.reopen(ids, options)
        if (last := regroupings_of(share_class.fund).first()) is None:
            raise Refused(f"“{share_class.fund}” has no closure, split or merge to undo.")
        outcome = undo_regrouping(regrouping=last, by=None)
        finish_reassignment()
        return outcome


def _closure(ids: list[str], options: Options) -> Options:
    """The arguments that closing and reopening share."""
    share_classes = list(map(get_share_class, ids))
    if len({each.fund_id for each in share_classes}) > 1:
        raise Refused("Those are share classes of different funds. Give one fund at a time.")
    codes = [] if options["whole_fund"] else [each.code for each in share_classes]
    return {"fund": share_classes[0].fund, "codes": codes, "why": options["why"], "by": None}
