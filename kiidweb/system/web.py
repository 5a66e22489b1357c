"""The web server: waitress, in one or more processes that share the same sockets."""

import resource
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress import wasyncore
from waitress.channel import HTTPChannel

from kiidweb.core.errors import Refused
from kiidweb.core.garbage import collect_seldom

LARGEST_REQUEST = 2**30
THREADS = 8
MOST_CONNECTIONS = 1000
DESCRIPTORS_PER_CONNECTION = 3
"""A connection needs a socket, and a temporary file each for a large request and response."""
OTHER_DESCRIPTORS = 200


def listen(host: str, port: int) -> list[socket.socket]:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        places = dict.fromkeys((family, address) for family, *_, address in found)
        return [socket.create_server(address, family=family) for family, address in places]
    except (OSError, OverflowError, ValueError) as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error


class WebServer:
    def __init__(self, sockets: Sequence[socket.socket]) -> None:
        self.channels: dict[int, Any] = {}
        self.most_connections = _room_for_connections()
        self.server = waitress.create_server(
            get_wsgi_application(),
            map=self.channels,
            sockets=sockets,
            threads=THREADS,
            connection_limit=self.most_connections + 1,
            max_request_body_size=LARGEST_REQUEST,
            ident="",
            **_proxy_settings(),
        )
        get_resolver().check()  # Imports every view now, and not during the first request.
        # A thread releases the GIL at each query, and by default waits 5 ms to get it back.
        sys.setswitchinterval(0.001)
        # Otherwise each full garbage collection would take 200 ms to walk those modules.
        collect_seldom()

    def run(self) -> None:
        with suppress(SystemExit, KeyboardInterrupt):
            while True:
                # Use poll(), because select() fails for file descriptors from 1,024 on.
                wasyncore.loop(timeout=1, map=self.channels, use_poll=True, count=1)
                if len(self.channels) > self.most_connections:
                    self._hang_up_on_the_quietest()
        self.server.task_dispatcher.shutdown()

    def _hang_up_on_the_quietest(self) -> None:
        """Close the connection that has been idle longest, to make room for a new one."""
        connections = [c for c in self.channels.copy().values() if isinstance(c, HTTPChannel)]
        if idle := [connection for connection in connections if not connection.requests]:
            min(idle, key=lambda connection: connection.last_activity).handle_close()


def _room_for_connections() -> int:
    wanted = MOST_CONNECTIONS * DESCRIPTORS_PER_CONNECTION + OTHER_DESCRIPTORS
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(2 * THREADS, (allowed - OTHER_DESCRIPTORS) // DESCRIPTORS_PER_CONNECTION)


def _proxy_settings() -> dict[str, Any]:
    """Return waitress's proxy settings.

    Forwarded headers are trusted only behind a proxy, because any client can send them.
    """
    if not settings.BEHIND_TLS_PROXY:
        return {}
    return {"trusted_proxy": "*", "trusted_proxy_headers": "x-forwarded-proto x-forwarded-for"}
