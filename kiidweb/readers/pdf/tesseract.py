"""Running Tesseract, the text recognition (OCR) program."""

import io
import os
import shutil
import subprocess
import sysconfig

from PIL.Image import Image

from kiidweb.readers.pdf.results import NoPolicy

SECONDS_A_PAGE = 300
HOW_TO_INSTALL = (
    "Run .ci/install-ocr in kiidweb's folder, or install Tesseract and its languages: "
    '"apt install tesseract-ocr-all", "dnf install tesseract \'tesseract-langpack-*\'" or '
    '"brew install tesseract tesseract-lang".'
)


def program() -> str | None:
    """The copy that `make run` puts beside this Python, or else the system's."""
    return shutil.which("tesseract", path=sysconfig.get_path("scripts")) or shutil.which(
        "tesseract"
    )


def installed_languages() -> set[str]:
    """Tesseract's codes for them. Empty without the program."""
    if not (path := program()):
        return set()
    listed = subprocess.run([path, "--list-langs"], capture_output=True, text=True, check=False)
    return set(listed.stdout.splitlines()[1:])


def run(picture: Image, *arguments: str) -> bytes:
    """What Tesseract prints for the picture. Empty if it can make nothing of it."""
    file = io.BytesIO()
    picture.save(file, "PPM")
    try:
        return subprocess.run(
            [program() or "tesseract", "stdin", "stdout", *arguments],
            input=file.getvalue(),
            capture_output=True,
            # Its threads spin, and on a busy machine make it many times slower.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            timeout=SECONDS_A_PAGE,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise NoPolicy(
            f"Text recognition gave up on a page of this PDF after {SECONDS_A_PAGE} seconds."
        ) from error
