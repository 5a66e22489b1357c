import signal
import socket
import sys
from argparse import SUPPRESS
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.urls import reverse

from kiidweb.accounts.selectors import setup_code
from kiidweb.accounts.single_sign_on import error_in_settings
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.supervisor import ProcessSpec, leave_with_supervisor, supervised, worker_processes
from kiidweb.system.health import current_outage
from kiidweb.system.web import WebServer, listen

EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(KiidwebCommand):
    help = "Run the web server and the workers."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--queue",
            action="extend",
            nargs="*",
            choices=JobQueue.values,
            help="run workers for these queues alone; with none, run only the web server",
        )
        parser.add_argument(
            "--processes",
            type=int,
            default=settings.WEB_PROCESSES,
            help="the number of web server processes; default: %(default)s",
        )
        parser.add_argument("--supervised", nargs="+", type=int, help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        address = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(address)
        if inherited := options["supervised"]:
            leave_with_supervisor()
            WebServer([socket.socket(fileno=descriptor) for descriptor in inherited]).run()
            return
        if options["processes"] < 1:
            raise Refused("--processes must be at least 1.")
        if fault := error_in_settings():
            raise Refused(fault)
        if outage := current_outage():
            raise Refused(f"Cannot write in {settings.DATA_DIR}. {outage}")

        sockets = listen(host, port)
        descriptors = tuple(each.fileno() for each in sockets)
        further = ProcessSpec(
            ("serve", "--host", host, "--supervised", *map(str, descriptors)),
            shared_sockets=descriptors,
        )
        queues = JobQueue.values if options["queue"] is None else options["queue"]
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        server = WebServer(sockets)
        with supervised([*worker_processes(queues), *[further] * (options["processes"] - 1)]):
            url = settings.PUBLIC_URL or f"http://{address}:{port}"
            self.stdout.write(f"kiidweb is at {url}, with its data in {settings.DATA_DIR}")
            if code := setup_code():
                self.stdout.write(
                    f"Create the admin at {url}{reverse('accounts:setup', args=[code])}"
                )
            self.stdout.flush()
            server.run()
