"""Bytes to text."""

import codecs
import re
from contextlib import suppress
from itertools import islice

import ftfy.bad_codecs  # noqa: F401  (registers sloppy-windows-1252)

from kiidweb.core.errors import Refused

WESTERN = "windows-1252"
CODE_PAGES = {
    WESTERN: "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "iso-8859-2": "Central European, ISO",
    "mac-roman": "Western European, Mac",
    "cp850": "Western European, DOS",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
}
_NAMES = {codecs.lookup(name).name: name for name in CODE_PAGES}
# In a mostly English file, the plain words would drown the few that tell code pages apart.
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][^\s,;]{0,80}")
ENOUGH_WORDS = 5000


def check_encoding(encoding: str) -> None:
    try:
        " ".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        known = ", ".join(["utf-8", *CODE_PAGES])
        raise Refused(f"There is no encoding “{encoding}”. Common ones are {known}.") from error


def decode(data: bytes, encoding: str = "") -> tuple[str, str]:
    """The text, and its code page: blank for Unicode, which leaves no doubt."""
    check_encoding(encoding)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif not encoding.lower().startswith("utf"):
        with suppress(UnicodeDecodeError):
            return data.decode(), ""
        encoding = encoding or _likeliest_code_page(data)
        if encoding == WESTERN:
            return data.decode("sloppy-windows-1252"), WESTERN
    try:
        return data.decode(encoding), "" if encoding.lower().startswith("utf") else encoding
    except ValueError as error:
        raise Refused(
            f"The file cannot be read as {encoding}. Choose its encoding (--encoding on the "
            "command line), or save it as UTF-8."
        ) from error


def _likeliest_code_page(data: bytes) -> str:
    """Most such files are Windows-1252, so another must be far likelier."""
    import chardet  # Few files need it, and every command would wait for it.

    words = islice(_ACCENTED_WORD.finditer(data), ENOUGH_WORDS)
    guesses = chardet.detect_all(
        b" ".join(dict.fromkeys(word[0] for word in words)),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=CODE_PAGES,
    )
    odds = {
        _NAMES.get(codecs.lookup(guess["encoding"] or WESTERN).name, WESTERN): guess["confidence"]
        for guess in reversed(guesses)
    }
    best = max(odds, key=odds.__getitem__)
    # A word or two give little confidence, and then the lead must be greater still.
    lead = 3 if odds[best] > 0.02 else 20
    return best if odds[best] > max(lead * odds.get(WESTERN, 0), 0.003) else WESTERN
