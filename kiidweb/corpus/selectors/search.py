"""Finding funds by their words or ids. What the user types is only ever words."""

import re
import unicodedata

from django.db import connection
from django.db.models import F, Q
from django.db.models.expressions import RawSQL
from django.db.models.functions import Length, Lower
from django.db.models.lookups import Exact, In

from kiidweb.corpus.models import ShareClass
from kiidweb.corpus.search_index import ACCENTS, TABLE, TYPED_AS

FEW = 3000
"""Up to this many matches are fetched, then sorted. With more, scanning in sort order is faster."""

_MATCHES = {"sqlite": f"{TABLE} MATCH %s", "postgresql": "words @@ to_tsquery('simple', %s)"}


def searched_for(text: str, *, one_page: bool = False) -> Q:
    """Funds with that id or ISIN, or with all those words and "quoted phrases".

    Where no fund has the whole words, their beginnings count.
    """
    ids = ShareClass.objects.filter(_code_in_any_case(text) | Q(isin=text.upper())).order_by()
    by_id = Q(pk__in=list(ids.values_list("fund", flat=True)))
    typed = unicodedata.normalize("NFC", text).translate(str.maketrans(TYPED_AS))
    terms = re.findall(r'["“„][^"“”]*["”“]|\S+', typed)
    phrases = [words for term in terms if (words := re.findall(r"[^\W_]+", term))]
    if not phrases:
        return by_id
    select = f"SELECT rowid FROM {TABLE} WHERE {_MATCHES[connection.vendor]}"
    query = _query(phrases, beginnings=False)
    found = _count(select, query)
    if not found:
        query = _query(phrases, beginnings=True)
    if one_page and found > FEW:
        # The sum keeps the database from starting with the matches, and then sorting them all.
        return by_id | Q(In(F("pk") + 0, RawSQL(select, [query])))
    return by_id | Q(pk__in=RawSQL(select, [query]))


def _code_in_any_case(text: str) -> Q:
    """Match an id in any case. The databases fold only ASCII alike, so both cases are spelt out."""
    if text.isascii():
        return Q(Exact(Lower("code"), text.lower()))
    text = unicodedata.normalize("NFC", text)
    cases = ({c, c.lower(), c.upper(), c.upper().lower()} for c in text)
    pattern = "".join(f"[{''.join(re.escape(c) for c in each if len(c) == 1)}]" for each in cases)
    return Q(Exact(Length("code"), len(text)), code__regex=f"^{pattern}$")


def _query(phrases: list[list[str]], *, beginnings: bool) -> str:
    if connection.vendor == "sqlite":
        return " AND ".join(f'"{" ".join(words)}"' + "*" * beginnings for words in phrases)
    query = " & ".join(" <-> ".join(words) + ":*" * beginnings for words in phrases)
    return re.sub(ACCENTS, "", unicodedata.normalize("NFD", query))


def _count(select: str, query: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM ({select} LIMIT {FEW + 1}) AS found", [query])
        return cursor.fetchone()[0]
