"""From a clone to the first confirmed fund, by `make run` and the demo: the time and the size."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.desk import confirm, next_card
from benchmarks.installation import PASSWORD, Site
from benchmarks.servers import eventually, free_port

LONGEST = 1800


def megabytes(folder: Path) -> float:
    return float(
        subprocess.run(["du", "-sm", folder], capture_output=True, check=False).stdout.split()[0]
    )


def confirm_one(site: Site) -> bool:
    with suppress(AssertionError):  # The demo is still being imported.
        if (card := next_card(site)).save["answers"]:
            del card.save["answers"][1:]  # The others may not apply, given the first.
            confirm(site, card)
            return True
    return False


def follow(clone: Path, log: Path, site: Site, started: float) -> None:
    def reached(stage: str) -> None:
        took = time.monotonic() - started
        print(f"| {stage} | {took:.0f} | {megabytes(clone / '.venv'):,.0f} |", flush=True)

    print("| After the clone | Seconds | `.venv` then, MB |\n|---|--:|--:|")
    link = eventually(lambda: re.search(r"/setup/\w+/", log.read_text()), LONGEST, every=0.5)[0]
    site.get(link)
    reached("The first page")
    site.post(link, {"username": "ana", "password1": PASSWORD, "password2": PASSWORD})
    site.post(re.findall(r'action="([^"]*demo[^"]*)"', site.get("/").text)[0])
    eventually(lambda: confirm_one(site), LONGEST, every=1)
    reached("The first suggestion confirmed")
    eventually((clone / ".venv" / "installed").exists, LONGEST, every=1)
    reached("Everything installed")


def main() -> None:
    ours = ("KIIDWEB_", "DJANGO_", "DATABASE_URL", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    with tempfile.TemporaryDirectory() as folder:
        clone, log, port = Path(folder, "clone"), Path(folder, "log"), free_port()
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], clone], check=True)
        with (
            log.open("w") as output,
            subprocess.Popen(
                ["make", "run", f"ARGS=--port {port}"],
                cwd=clone,
                env=environment | {"PIP_NO_CACHE_DIR": "1"},
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as make,
        ):
            try:
                follow(clone, log, Site(f"http://127.0.0.1:{port}"), time.monotonic())
            finally:
                os.killpg(make.pid, signal.SIGTERM)


if __name__ == "__main__":
    main()
