"""A long list of strings that is kept on disk instead of in memory."""

import os
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import overload

from django.conf import settings


class SpooledStrings(Sequence[str]):
    """Strings in a nameless file, which is gone with this object. Forked processes can read it."""

    def __init__(self) -> None:
        # The system's temporary folder may itself be in memory.
        settings.CACHE_DIR.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=settings.CACHE_DIR)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = array("q", [0])

    def extend(self, strings: Iterable[str]) -> None:
        for string in strings:
            self._offsets.append(self._offsets[-1] + self._file.write(string.encode()))
        self._file.flush()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        return self._read(chosen) if isinstance(chosen, int) else list(map(self._read, chosen))

    def _read(self, index: int) -> str:
        start, end = self._offsets[index], self._offsets[index + 1]
        # Forked processes share the file's position, and pread does not use it.
        return os.pread(self._file.fileno(), end - start, start).decode()
