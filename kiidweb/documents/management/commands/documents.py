from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.accounts.models import User
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.documents.api import QueuedDocumentSerializer
from kiidweb.documents.forms import CompletionForm, completion_of
from kiidweb.documents.selectors import candidates, funds_out_of_order, recently_saved
from kiidweb.documents.services import order, queue, rereading
from kiidweb.jobs.execution import run_here
from kiidweb.readers.sheets.decoding import decode
from kiidweb.readers.sheets.reading import load_bytes
from kiidweb.transfer.models import QueuedDocument

Result = tuple[dict[str, Any], str]
FIELDS = [name for name in CompletionForm.base_fields if name != "policy"]


class Command(KiidwebCommand):
    help = "Work on stored PDFs: their queue, reading them again, and which text a fund uses."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, about: str, *, numbered: bool = False) -> CommandParser:
            added: CommandParser = actions.add_parser(name, help=about, description=about)
            self.add_json_argument(added)
            if numbered:
                added.add_argument("number", type=int, help="the document's number in the queue")
            return added

        action("queue", "list the documents that need a person")
        complete = action("complete", "fill a queued document's blanks", numbered=True)
        complete.add_argument("--policy", type=Path, metavar="FILE", help="a text file")
        complete.add_argument(
            "--by", metavar="USER", help="the user to credit, so that no import replaces their work"
        )
        complete.add_argument(
            "--confirmed",
            action="store_true",
            help="confirm that the document is about the stored fund with these ISINs",
        )
        for name in FIELDS:
            complete.add_argument(f"--{name.replace('_', '-')}")
        match = action("match", "say which fund a queued sub-fund is", numbered=True)
        match.add_argument("fund", help="the id of one of its share classes")
        action("dismiss", "take a document off the queue", numbered=True)
        action("undo", "take back a completion or a match", numbered=True)
        reread = action("reread", "correct names, houses, ISINs and facts from the stored PDFs")
        reread.add_argument("--fund", help="only the fund with this id")
        reread.add_argument("--dry-run", action="store_true", help="only list the corrections")
        languages = action("languages", "show or set the order of languages")
        languages.add_argument("codes", nargs="*", metavar="CODE")
        languages.add_argument("--clear", action="store_true", help="prefer no language")
        choose = action("choose", "choose each fund's text again, by type, language and date")
        choose.add_argument("--dry-run", action="store_true", help="only count the funds")

    def handle(self, *, action: str, **options: Any) -> None:
        self.report(options, *getattr(self, f"_{action}")(**options))

    def _queue(self, **_: Any) -> Result:
        waiting = list(QueuedDocument.objects.waiting())
        lines = []
        for each in waiting:
            lines.append(f"{each.pk}  {each}: {each.reason}")
            lines += [f"    {fund.share_classes.first()}  {fund}" for fund in candidates(each)]
        listed = QueuedDocumentSerializer(waiting, many=True).data
        return {"documents": listed}, "\n".join(lines) or "No document is waiting."

    def _complete(self, number: int, policy: Path | None, by: str | None, **options: Any) -> Result:
        given = {name: options[name] for name in FIELDS if options[name] is not None}
        if policy:
            given["policy"] = decode(load_bytes(policy), "")[0]
        queued, user = _queued(number), User.objects.filter(username=by or "").first()
        if by and not user:
            raise Refused(f"There is no user “{by}”.")
        fund = queue.complete(
            queued=queued,
            given=completion_of(queued, given),
            by=user,
            confirmed=options["confirmed"],
        )
        return {"fund": fund.pk}, f"Saved “{fund}”."

    def _match(self, number: int, fund: str, **_: Any) -> Result:
        matched = queue.match(queued=_queued(number), fund=_fund(fund), by=None)
        return {"fund": matched.pk}, f"Added the prospectus to “{matched}”."

    def _dismiss(self, number: int, **_: Any) -> Result:
        queue.dismiss(queued=(queued := _queued(number)), by=None)
        return {"dismissed": number}, f"Took “{queued}” off the queue."

    def _undo(self, number: int, **_: Any) -> Result:
        if not (queued := recently_saved().filter(pk=number).first()):
            raise Refused(f"No document with the number {number} was given to a fund.")
        run_here(queue.undo(queued=queued, by=None, here=True))
        return {"undone": number}, f"“{queued}” is back in the queue."

    def _reread(self, fund: str | None, dry_run: bool, **_: Any) -> Result:
        job = rereading.preview_rereading(by=None, fund=_fund(fund) if fund else None, here=True)
        read = run_here(job)
        job.refresh_from_db()
        batch = None if dry_run else rereading.apply_rereading(job=job, by=None)
        count = rereading.corrected_funds(batch)
        funds = [{key: each[key] for key in ("id", "name", "mends")} for each in read["funds"]]
        lines = [
            "{}: {field} “{before}” → “{after}”".format(each["name"], **correction)
            for each in funds
            for correction in each["mends"]
        ]
        outcome = f"Funds to correct: {len(funds):,}" if dry_run else f"Funds corrected: {count:,}"
        total = f"PDFs: {read['pdfs']:,}, unreadable: {read['unread']:,}. {outcome}."
        if batch:
            total += f" To go back, run `kiidweb imports undo {batch.pk}`."
        result = {"funds": funds, "mended": count, "import": batch.pk if batch else None}
        return read | result, "\n".join([*lines, total])

    def _languages(self, codes: list[str], clear: bool, **_: Any) -> Result:
        if codes or clear:
            run_here(order.set_language_order(languages=codes, by=None, here=True))
        languages = language_order()
        return {"languages": languages}, " ".join(languages) or "No language is preferred."

    def _choose(self, dry_run: bool, **_: Any) -> Result:
        if dry_run:
            count = funds_out_of_order().count()
            return {"funds": count}, f"Funds that would read another text: {count:,}."
        count = run_here(order.follow_order(by=None, here=True))["funds"]
        return {"funds": count}, f"Funds that read another text: {count:,}."


def _queued(number: int) -> QueuedDocument:
    if queued := QueuedDocument.objects.waiting().filter(pk=number).first():
        return queued
    raise Refused(f"The queue has no document {number}. `kiidweb documents queue` lists it.")


def _fund(code: str) -> Fund:
    funds = published_funds()
    if fund := (
        funds.filter(share_classes__code=code) or funds.filter(share_classes__isin=code)
    ).first():
        return fund
    raise Refused(f"No fund has the id {code}.")
