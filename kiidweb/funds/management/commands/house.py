from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import HouseChange
from kiidweb.corpus.selectors.houses import houses
from kiidweb.corpus.selectors.likely_merges import proposed_houses
from kiidweb.corpus.services.folds import finish_reassignment
from kiidweb.corpus.services.houses import change_house, undo_house_change
from kiidweb.funds.api.houses import HouseChangeSerializer, HouseProposalSerializer, HouseSerializer


class Command(KiidwebCommand):
    help = "List fund houses, merge two, or put one in a group."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", choices=["list", "proposals", *HouseChange.Kind.values, "undo"]
        )
        parser.add_argument("house", nargs="?", default="", help="for undo, a change's number")
        parser.add_argument(
            "other", nargs="?", default="", help="the house that stays, or the group"
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, action: str, house: str, other: str, **options: Any) -> None:
        if action == "list":
            found = houses()
            lines = [
                f"{h.funds:7,}  {h.name}{f' (in {h.group})' if h.group else ''}" for h in found
            ]
            self.report(
                options, {"houses": HouseSerializer(found, many=True).data}, "\n".join(lines)
            )
        elif action == "proposals":
            proposed = proposed_houses()
            result = {"proposals": HouseProposalSerializer(proposed, many=True).data}
            lines = [f"{p.kind} “{p.house.name}” “{p.other.name}”: {p.why}" for p in proposed]
            self.report(options, result, "\n".join(lines) or "Nothing to propose.")
        else:
            if action == "undo":
                undo_house_change(change=(change := _change(house)))
                change.refresh_from_db()
            else:
                change = change_house(kind=action, house=house, other=other, by=None)
            finish_reassignment()
            text = f"{'Undid change' if change.undone else 'Change'} {change.pk}: {change}."
            self.report(options, HouseChangeSerializer(change).data, text)


def _change(number: str) -> HouseChange:
    """Find a house change by its number, or the newest one if the number is blank."""
    standing = HouseChange.objects.filter(undone=False)
    if change := next((each for each in standing if number in ("", str(each.pk))), None):
        return change
    raise Refused("There is no such change to undo.")
