"""The released commit's code, for the upgrade test and as a yardstick."""

import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "d67de5b"
ABSENT = f"The commit {COMMIT} is not here. Run `git fetch --unshallow`."


def unpack_released(folder: Path) -> Path | None:
    """The folder to put on PYTHONPATH, or None where the clone lacks the history."""
    root = Path(__file__).parents[1]
    git = subprocess.run(["git", "archive", COMMIT], cwd=root, capture_output=True, check=False)
    if git.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(git.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder
