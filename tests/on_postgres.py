"""Runs the tests that use a database or a job again, on PostgreSQL and Redis.

Arguments go to pytest: `python -m tests.on_postgres tests/jobs`.
"""

import os
import subprocess
import sys

from benchmarks import servers


def main():
    if not (servers.INITDB and servers.REDIS):
        print("Skipped the tests on PostgreSQL and Redis, which are not installed.")
        return 1 if os.environ.get("CI") else 0
    with servers.postgres(durable=False) as database, servers.redis() as broker:
        environment = os.environ | {
            "TEST_DATABASE_URL": database,
            "TEST_KIIDWEB_BROKER_URL": broker,
        }
        command = [sys.executable, "-m", "pytest", "-m", "postgres", *sys.argv[1:]]
        return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
