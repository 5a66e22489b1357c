from dataclasses import asdict
from typing import Any

from django.core.management import CommandParser

from kiidweb.autoaccept.forms import precision_of
from kiidweb.autoaccept.selectors.policies import policy_of
from kiidweb.autoaccept.selectors.status import AutoAcceptStatus
from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.autoaccept.services.readiness import queue_funds_to_label
from kiidweb.core.commands import KiidwebCommand
from kiidweb.jobs.execution import run_now
from kiidweb.review.services.rebuilds import REBUILD
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies


class Command(KiidwebCommand):
    help = "Switch auto-accept on or off, and see how many more labels it needs."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        status = actions.add_parser("status", help="show what is accepted, and what is missing")
        status.add_argument("taxonomy", nargs="?", help="default: all")
        on = actions.add_parser("on", help="accept what is safe, now and after each new model")
        off = actions.add_parser("off", help="stop accepting; the accepted labels stay")
        queue = actions.add_parser("queue", help="put the funds to label next in a batch")
        for action in (on, off, queue):
            action.add_argument("taxonomy")
        on.add_argument(
            "--promise",
            type=float,
            metavar="P",
            help="the share that must be right, as 98 or 0.98 (default: as set, at first 98)",
        )
        for action in (status, on, off, queue):
            self.add_json_argument(action)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        name = options["taxonomy"]
        taxonomies = list(live_taxonomies()) if name is None else [get_taxonomy(name)]
        if action != "status":
            [taxonomy] = taxonomies
            precision = precision_of(options.get("promise"), policy_of(taxonomy).precision)
            if action == "queue":
                batch = queue_funds_to_label(taxonomy=taxonomy, precision=precision)
                funds = batch.items.count()
                done = f"Funds in the batch “{batch}”: {funds:,}."
                return self.report(options, {"batch": batch.pk, "funds": funds}, done)
            set_target_precision(taxonomy=taxonomy, precision=precision, enabled=action == "on")
            if action == "on":
                run_now(REBUILD)
        found = [AutoAcceptStatus.of(taxonomy) for taxonomy in taxonomies]
        text = "\n".join(map(_describe, found)) or "There is no taxonomy yet."
        return self.report(options, {"taxonomies": list(map(asdict, found))}, text)


def _describe(status: AutoAcceptStatus) -> str:
    state = "paused by the audit" if status.paused else "on" if status.enabled else "off"
    lines = [
        f"{status.taxonomy}: {state}, with a promise of {status.promise:g}%. "
        f"Labels accepted: {status.accepted:,}.",
        status.why_not
        or f"The model is sure enough of {status.would_accept or 0:.0%} of the "
        f"{status.waiting:,} funds that no person or file has labelled.",
        *(f"Labelled funds not used: {n:,}. {why}" for why, n in status.labels_not_used.items()),
        status.advice,
    ]
    return "\n  ".join(filter(None, lines))
