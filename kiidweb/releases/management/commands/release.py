from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db.models import Min

from kiidweb.accounts.models import Role, User
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name
from kiidweb.core.storage import new_file
from kiidweb.core.tables import format_of, save_table
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.clients import get_client
from kiidweb.corpus.selectors.releases import get_release
from kiidweb.jobs.execution import run_here
from kiidweb.releases.selectors.differences import Difference
from kiidweb.releases.selectors.documents import methodology_document, why_document
from kiidweb.releases.selectors.findings import (
    FINDING_HEADER,
    FINDING_SHEET,
    finding_rows,
    findings,
    totals,
)
from kiidweb.releases.selectors.provenance import Provenance
from kiidweb.releases.services.clients import deliver
from kiidweb.releases.services.releases import (
    check_release,
    correction_of,
    described,
    request_release,
)

Options = dict[str, Any]
Output = tuple[dict[str, Any], str]
EXAMPLES = 10
TABLE = "ending in .csv, .xlsx or .jsonl"


class Command(KiidwebCommand):
    help = "Make, list, write and compare releases: named deliveries that never change."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="sign a release of what is approved")
        create.add_argument("name")
        create.add_argument(
            "--dry-run", action="store_true", help="only list blank and unapproved cells"
        )
        create.add_argument("--output", type=Path, help=f"for the dry run's whole list, {TABLE}")
        create.add_argument("--by", metavar="USER", help="the expert who signs it")
        create.add_argument("--note", default="")
        create.add_argument("--supersedes", metavar="NAME", help="the release that it corrects")
        create.add_argument(
            "--only",
            nargs="+",
            action="extend",
            default=[],
            metavar="ID",
            help="with --supersedes: take only these funds as they are today",
        )
        listing = actions.add_parser("list", help="list the releases")
        export = actions.add_parser("export", help="write a release's file")
        export.add_argument("name")
        export.add_argument("file", type=Path, help=TABLE)
        diff = actions.add_parser(
            "diff", help="write each change between two releases, with its cause"
        )
        diff.add_argument("old")
        diff.add_argument("new")
        diff.add_argument("--output", type=Path, required=True, help=TABLE)
        methodology = actions.add_parser("methodology", help="write its methodology as a PDF")
        why = actions.add_parser("why", help="write why a share class has its classes, as a PDF")
        for each in (methodology, why):
            each.add_argument("name")
            each.add_argument("--output", type=Path, required=True, help="ending in .pdf")
        why.add_argument("id", metavar="ID", help="or ISIN")
        for each in (export, diff):
            each.add_argument("--client", metavar="NAME", help="as this client gets it")
        for each in (create, listing, export, diff, methodology, why):
            self.add_json_argument(each)

    def handle(self, *args: Any, **options: Any) -> None:
        if options.get("client"):
            options["client"] = get_client(options["client"], removed_too=True)
        self.report(options, *getattr(self, options["action"])(options))

    def create(self, options: Options) -> Output:
        supersedes = get_release(options["supersedes"]) if options["supersedes"] else None
        by = _signer(options["by"]) if options["by"] else None
        only = options["only"]
        if options["output"] and (only or not options["dry_run"]):
            raise Refused(
                "--output goes with the dry run of a whole release. "
                "`release export` writes a release's file."
            )
        check_release(clean_name(options["name"]), supersedes, only)
        preview = correction_of(supersedes, only).preview() if only else {}
        if options["dry_run"]:
            result, lines = (preview, _corrected(preview)) if only else _dry_run(options["output"])
            return result, "\n".join([*lines, "Nothing was released."])
        job = request_release(
            name=options["name"],
            note=options["note"],
            supersedes=supersedes,
            only=only,
            by=by,
            here=True,
        )
        made = run_here(job)
        counts = ", ".join(f"{count:,} {what}" for what, count in made["counts"].items() if count)
        released = f"Released {made['name']}, signed by {made['signed_by']}: {counts}."
        return made | preview, "\n".join([released, *(_corrected(preview) if only else ())])

    def list(self, options: Options) -> Output:
        releases = Release.objects.select_related("supersedes").order_by("pk")
        lines = [
            f"{release.name}  {release.at:%Y-%m-%d %H:%M}  {release.counts['rows']:,} rows  "
            f"signed by {release.signed_by}"
            + (f"  supersedes {release.supersedes}" if release.supersedes else "")
            for release in releases
        ]
        result = {"releases": [described(release) for release in releases]}
        return result, "\n".join(lines) or "There are no releases yet."

    def export(self, options: Options) -> Output:
        format_of(options["file"])
        (delivery,) = deliver(options["client"], get_release(options["name"]))
        save_table(options["file"], delivery.header, delivery.table(), for_excel=True)
        if missing := delivery.missing:
            self.stderr.write(f"Not in this release: {_some(missing, len(missing))}.")
        result = {"rows": len(delivery.rows), "missing": missing}
        return result, f"Wrote {len(delivery.rows):,} rows to {options['file']}."

    def diff(self, options: Options) -> Output:
        format_of(options["output"])
        old, new = get_release(options["old"]), get_release(options["new"])
        difference = Difference(*deliver(options["client"], old, new))
        header, changes = difference.header, [*difference.table()]
        save_table(options["output"], header, changes, for_excel=True)
        causes = Counter(change[header.index("cause")] for change in changes)
        by_cause = "".join(f"\n{count:>9,}  {cause}" for cause, count in causes.most_common())
        text = f"Wrote {len(changes):,} changes to {options['output']}.{by_cause}"
        return {"changes": len(changes), "causes": causes}, text

    def methodology(self, options: Options) -> Output:
        return _save_pdf(options["output"], methodology_document(get_release(options["name"])))

    def why(self, options: Options) -> Output:
        provenance = Provenance.of(get_release(options["name"]), options["id"])
        return _save_pdf(options["output"], why_document(provenance))


def _save_pdf(path: Path, content: bytes) -> Output:
    if path.suffix.lower() != ".pdf":
        raise Refused(f"Cannot write {path.name}: end its name with .pdf.")
    with new_file(path) as file:
        file.write(content)
    return {"file": str(path)}, f"Wrote {path}."


def _corrected(preview: dict[str, Any]) -> list[str]:
    line = "{fund_id} {taxonomy}: “{before}” → “{after}”"
    return [
        *(line.format(**change) for change in preview["changes"]),
        *(f"Cells that change for {name}: {n:,}" for name, n in preview["clients"].items() if n),
    ]


def _dry_run(output: Path | None) -> tuple[dict[str, int], list[str]]:
    found = findings()
    if output:
        save_table(output, FINDING_HEADER, finding_rows(found), for_excel=True, sheet=FINDING_SHEET)
    lines = []
    for finding in found:
        where = f" in {finding.taxonomy}" if finding.taxonomy else ""
        ids = finding.funds.order_by("pk").annotate(code=Min("share_classes__code"))
        examples = _some([*ids.values_list("code", flat=True)[:EXAMPLES]], finding.count)
        lines.append(f"{finding.title}{where}: {finding.count:,}. {finding.outcome}\n  {examples}")
    return totals(found), lines or ["Nothing is open."]


def _some(ids: list[str], count: int) -> str:
    more = f" and {count - EXAMPLES:,} more" if count > EXAMPLES else ""
    return ", ".join(ids[:EXAMPLES]) + more


def _signer(name: str) -> User:
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None or not user.can(Role.EXPERT):
        raise Refused(f"There is no expert “{name}” to sign it.")
    return user
