import gc
import signal
import sys
from typing import Any

import waitress
from django.conf import settings
from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver, reverse

from kiidweb.accounts.selectors import setup_code
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.supervisor import slots_for, supervised

EVERY_ADDRESS = ("0.0.0.0", "::")
LARGEST_REQUEST = 2**30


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

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        address = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(address)
        try:
            server = waitress.create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=8,
                connection_limit=500,
                max_request_body_size=LARGEST_REQUEST,
                ident="",
                **_proxy_settings(),
            )
        except (OSError, ValueError) as error:
            raise Refused(
                f"Cannot listen on {host}:{port}: {error}. Try another --port."
            ) from error

        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        queues = JobQueue.values if options["queue"] is None else options["queue"]
        with supervised(slots_for(queues)):
            get_resolver().check()  # Imports every view now, and not during the first request.
            gc.freeze()  # Or each full collection would walk all those modules, for 200 ms.
            url = settings.PUBLIC_URL or f"http://{address}:{port}"
            self.stdout.write(f"kiidweb is at {url}, with its data in {settings.DATA_DIR}")
            if code := setup_code():
                self.stdout.write(
                    f"Create the admin at {url}{reverse('accounts:setup', args=[code])}"
                )
            self.stdout.flush()
            server.run()


def _proxy_settings() -> dict[str, Any]:
    """Only behind a proxy are its headers believed: anyone can send them."""
    if not settings.BEHIND_TLS_PROXY:
        return {}
    return {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-proto x-forwarded-for"}
