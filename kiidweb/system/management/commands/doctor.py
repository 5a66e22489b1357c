from typing import Any

from django.core.management import CommandError, CommandParser

from kiidweb.core.commands import KiidwebCommand, migrate
from kiidweb.corpus.services.changes import rebuild_outcomes
from kiidweb.system.checkup import check_up


class Command(KiidwebCommand):
    help = "Check the database, broker, workers, files, disk, device, models, OCR and sign-on."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--rebuild-outcomes",
            action="store_true",
            help="recompute the stored outcomes before checking",
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["rebuild_outcomes"]:
            migrate()
            rebuild_outcomes()
        findings = dict(check_up())
        lines = [
            f"{finding.status:8}{name:10}{finding.found}\n{'':18}{finding.remedy}".rstrip()
            for name, finding in findings.items()
        ]
        as_json = {
            name: {"status": finding.status, "found": finding.found, "mend": finding.remedy}
            for name, finding in findings.items()
        }
        self.report(options, as_json, "\n".join(lines))
        if broken := [name for name, finding in findings.items() if finding.status == "error"]:
            raise CommandError(f"These checks failed: {', '.join(broken)}.")
