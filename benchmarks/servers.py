"""Throw-away PostgreSQL and Redis servers on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import psycopg

T = TypeVar("T")

_DEBIAN = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
INITDB = shutil.which("initdb", path=_DEBIAN) or shutil.which("initdb")
REDIS = shutil.which("redis-server")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition: Callable[[], T], seconds: float = 120, every: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not so after {seconds} s.")
        time.sleep(every)
    return value


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def postgres(*, durable: bool = True) -> Iterator[str]:
    """The URL of a new server."""
    assert INITDB
    port = free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [Path(INITDB).with_name(program), "--pgdata", folder, *arguments]
            subprocess.run(command, user=user, cwd="/", check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "--username=kiidweb",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-sync",
            "--locale=C.UTF-8",
        )
        options = f"-h 127.0.0.1 -p {port} -k {folder}" + ("" if durable else " -F")
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            yield f"postgres://kiidweb@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def new_database(server_url: str) -> str:
    name = f"kiidweb_{uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


@contextmanager
def redis(port: int | None = None) -> Iterator[str]:
    """The URL of a new server, which keeps nothing when it stops."""
    assert REDIS
    port = port or free_port()
    command = [REDIS, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_listening(port))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()
