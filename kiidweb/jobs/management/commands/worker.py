import signal
import threading
from argparse import SUPPRESS
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand, migrate
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.supervisor import leave_with_supervisor, supervised, worker_processes
from kiidweb.jobs.worker import work


class Command(KiidwebCommand):
    help = "Run background workers without the web server."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queue",
            action="extend",
            nargs="+",
            choices=JobQueue.values,
            help="the queues to work on (default: all of them)",
        )
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        queues = options["queue"] or JobQueue.values
        if options["supervised"]:
            leave_with_supervisor()
            work(JobQueue(queues[0]))
            return
        migrate()
        stop = threading.Event()
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: stop.set())
        with supervised(worker_processes(queues)):
            self.stderr.write(f"Working on: {', '.join(queues)}", style_func=str)
            stop.wait()
