"""What every command shares: it works on an empty data folder, and fails with one clear line."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock
from tqdm import tqdm

from kiidweb.core.errors import REFUSALS
from kiidweb.core.outages import outage_behind


class KiidwebCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                migrate()
            return super().execute(*args, **options)
        except REFUSALS as error:
            raise CommandError(" ".join(str(error).split())) from error
        except DatabaseError as error:
            outage = outage_behind(error)
            if not (outage or isinstance(error, OperationalError)):
                raise
            reason = outage or " ".join(str(error).split())
            raise CommandError(f"The database failed: {reason}") from error
        except OSError as error:
            reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(reason) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    @staticmethod
    def add_json_argument(parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    @contextmanager
    def steps(self) -> Iterator[Callable[[str], None]]:
        """Yield a function that shows the current step on stderr, for work that is not a job."""
        with tqdm(bar_format="{desc} {elapsed}", delay=0.5, miniters=0, leave=False) as line:

            def show(step: str) -> None:
                line.set_description_str(step, refresh=False)
                line.update()

            yield show

    def report(self, options: dict[str, Any], result: dict[str, Any], text: str) -> None:
        """Print `result` for a program under --json, and otherwise `text` for a person."""
        self.stdout.write(json.dumps(result, cls=DjangoJSONEncoder) if options["json"] else text)


def migrate() -> None:
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        if _has_new_migrations():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _has_new_migrations() -> bool:
    """Whether any migration is unapplied.

    This compares file names, because importing every migration would slow down each command.
    """
    applied = MigrationRecorder(connection).applied_migrations()
    return any(
        (app.label, file.stem) not in applied
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    )
