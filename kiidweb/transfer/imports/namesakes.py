"""Making ids for documents with no ISIN. Two with the same name may still be different funds."""

from hashlib import sha256
from typing import NamedTuple

from django.db.models import F

from kiidweb.corpus.models import Document
from kiidweb.corpus.selectors.documents import stored_documents
from kiidweb.readers.pdf.results import DocumentType
from kiidweb.readers.substance import are_one_funds, may_be_revision

ID_PREFIX = "pdf-"
_SUFFIX = "+"


class PolicyVersion(NamedTuple):
    """One version of a policy. The fields are those of a `Document`."""

    text: str
    language: str
    type: str
    date: str


def id_by_name(house: str, name: str) -> str:
    """Return an id made from the house and name, so that next year's document gets the same id."""
    return ID_PREFIX + sha256(f"{house}|{name}".casefold().encode()).hexdigest()[:12]


def is_namesakes_id(code: str) -> bool:
    """Whether an id was made because another fund had the same name and a different policy."""
    return code.startswith(ID_PREFIX) and _SUFFIX in code


class Namesakes:
    """Gives ids to one import's documents, telling apart funds that have the same name."""

    def __init__(self, *, stored: bool = True) -> None:
        self._asks_the_register = stored
        self._stored: dict[str, dict[str, list[PolicyVersion]]] = {}
        self._given: dict[str, dict[str, list[PolicyVersion]]] = {}

    def id_of(self, house: str, name: str, version: PolicyVersion, *, is_named: bool = True) -> str:
        """Return the id of a same-named fund that this policy may belong to, or else a new id.

        `is_named` is false if the name is only the file's name, or the house is unknown.
        """
        base = id_by_name(house, name)
        stored, given = self._stored_under(base), self._given.setdefault(base, {})
        known = {code: stored.get(code, []) + given.get(code, []) for code in stored | given}
        same = [code for code in known if any(x.text == version.text for x in known[code])]
        fitting = same or [
            code
            for code in known
            if any(_fits(version, x, is_named, is_later=True) for x in stored.get(code, ()))
            or any(_fits(version, x, is_named, is_later=False) for x in given.get(code, ()))
        ]
        own = f"{base}{_SUFFIX}{Document.digest_of(version.text)[:6]}" if known else base
        code = next(iter(fitting), own)
        given.setdefault(code, []).append(version)
        return code

    def _stored_under(self, base: str) -> dict[str, list[PolicyVersion]]:
        if base not in self._stored:
            found = self._stored[base] = {}
            documents = stored_documents() if self._asks_the_register else Document.objects.none()
            rows = (
                documents.annotate(code=F("fund__share_classes__code"))
                .filter(code__startswith=base)
                .order_by("code")
                .values_list("code", *PolicyVersion._fields)
            )
            for code, *fields in rows:
                found.setdefault(code, []).append(PolicyVersion(*fields))
        return self._stored[base]


def _fits(new: PolicyVersion, old: PolicyVersion, is_named: bool, *, is_later: bool) -> bool:
    """Whether two policies may belong to one fund.

    `is_later` means that the new one is in a later import, which is used when the dates are
    missing.
    """
    in_prospectus = {each.type == DocumentType.PROSPECTUS for each in (new, old)}
    if new.language != old.language or len(in_prospectus) > 1:
        return is_named  # A translation cannot be compared, nor can a prospectus with a KID.
    is_another_version = new.date != old.date if new.date and old.date else is_later
    if is_named and (is_another_version or new.type != old.type):
        return may_be_revision(old.text, new.text)
    return are_one_funds(old.text, new.text)
