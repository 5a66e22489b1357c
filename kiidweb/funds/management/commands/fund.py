from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.history import first_codes
from kiidweb.corpus.selectors.likely_merges import proposed_funds
from kiidweb.corpus.selectors.regroupings import fund_with_id, regroupings_of
from kiidweb.corpus.services.folds import finish_reassignment
from kiidweb.corpus.services.regroupings import (
    merge_funds,
    split_off_share_classes,
    undo_regrouping,
)
from kiidweb.taxonomy.selectors import get_taxonomy


class Command(KiidwebCommand):
    help = "Merge two funds, split share classes off one, or undo the last of either."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["proposals", "merge", "split", "undo"])
        parser.add_argument(
            "ids", nargs="*", metavar="ID", help="or ISIN; in a merge the first stays"
        )
        for flag, whose in (("--keep", "first"), ("--take", "second")):
            parser.add_argument(
                flag,
                action="append",
                default=[],
                metavar="TAXONOMY",
                help=f"the {whose}'s label stands",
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
            raise Refused("Give two ids to merge, and at least one to split or undo.")
        fund = fund_with_id(ids[0])
        if action == "merge":
            other = fund_with_id(ids[1])
            choices = {
                get_taxonomy(name, archived_too=True).pk: side.pk
                for flag, side in (("keep", fund), ("take", other))
                for name in options[flag]
            }
            outcome = f"{merge_funds(fund=fund, other=other, choices=choices, by=None)}."
        elif action == "split":
            outcome = f"“{split_off_share_classes(fund=fund, codes=ids, by=None)}” is split off."
        elif last := regroupings_of(fund).first():
            outcome = undo_regrouping(regrouping=last, by=None)
            finish_reassignment()
        else:
            raise Refused(f"“{fund}” has no split or merge to undo.")
        self.report(options, {"outcome": outcome}, outcome)
