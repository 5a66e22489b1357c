"""Working out who sent a sheet. Two vendors may use one template, and are remembered apart."""

import re
import unicodedata
from pathlib import PurePosixPath

LONGEST_SENDER = 100
# The words of a file's name that change from one delivery to the next.
_CHANGING = frozenset(
    """
    jan feb mar apr may jun jul aug sep sept oct nov dec
    january february march april june july august september october november december
    janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre
    januar februar marz maerz juni juli oktober dezember
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre dicembre
    enero febrero abril mayo junio julio septiembre octubre noviembre diciembre
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun
    copy copie copia kopie final new old latest update updated corrected resent again rev version
    """.split()
)
_RANDOM_ID = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f]{8}[0-9a-f-]*\b")
_NUMBER = re.compile(r"(\b[qvwh])?\d+([tz]\d*)*")


def sender_of(file: str) -> str:
    """A file's folder and name without dates and numbers: `acme_2027-01 (2).csv` gives `acme`."""
    name = str(PurePosixPath(file).with_suffix("")) if PurePosixPath(file).name else ""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("_", " "))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = re.findall(r"\w+", _NUMBER.sub(" ", _RANDOM_ID.sub(" ", plain)))
    return " ".join(word for word in words if word not in _CHANGING)[:LONGEST_SENDER]


def source_of(signature: str, sender: str) -> str:
    """Return the key under which a sheet's statements are stored."""
    return f"{signature} {sender}"


def with_older_source(source: str) -> list[str]:
    """Return a source's key, and the key without a sender under which older versions stored it."""
    return [source, source.partition(" ")[0]]
