"""The funds whose name or policy contains a keyword, which need not be saved yet."""

import re
from collections.abc import Iterator

from django.db.models import Q
from django.db.models.functions import Coalesce
from pydantic import BaseModel

from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import readable
from kiidweb.taxonomy.edits import SetKeyword
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Keyword

EXAMPLES = 5
CONTEXT = 70


class KeywordHit(BaseModel):
    id: int
    name: str
    label: str | None
    disagrees: bool
    before: str
    match: str
    after: str


class KeywordHits(BaseModel):
    """`agree` and `disagree` count labelled funds, for a keyword that points to a class."""

    phrase: str
    points_to: str | None
    funds: int = 0
    agree: int = 0
    disagree: int = 0
    examples: list[KeywordHit] = []


def keyword_hits(taxonomy: Taxonomy, phrase: str, points_to: str | None) -> KeywordHits:
    rules = taxonomy.rules
    keyword = SetKeyword(phrase, points_to).keyword(rules)
    target = rules.follow(keyword.points_to)
    labels = dict(readable(taxonomy).values_list("fund", "category"))
    hits = KeywordHits(phrase=keyword.phrase, points_to=target.name if target else None)
    for pk, name, match in _matches(keyword):
        label = rules.follow(labels.get(pk))
        agrees = rules.matches(label, [target]) if target and label else None
        disagrees = agrees is False and not (label and label.dropped)
        hits.funds += 1
        hits.agree += bool(agrees)
        hits.disagree += disagrees
        if len(hits.examples) < EXAMPLES:
            before, after = _context(match)
            example = KeywordHit(
                id=pk,
                name=name,
                label=label.name if label else None,
                disagrees=disagrees,
                before=before,
                match=match[0],
                after=after,
            )
            hits.examples.append(example)
    return hits


def _context(match: re.Match[str]) -> tuple[str, str]:
    """The whole words on each side of a match, with an ellipsis where the text goes on."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if len(before) > CONTEXT:
        before = "…" + before[-CONTEXT:].split(" ", 1)[-1]
    if len(after) > CONTEXT:
        after = after[:CONTEXT].rsplit(" ", 1)[0] + "…"
    return before, after


def _matches(keyword: Keyword) -> Iterator[tuple[int, str, re.Match[str]]]:
    # The database narrows the search with the phrase's longest ASCII word, because SQLite ignores
    # case only in ASCII.
    part = max(re.findall("[A-Za-z0-9]+", keyword.phrase), key=len, default="")
    funds = Fund.objects.annotate(text=Coalesce("policy__text", "excerpt__text"))
    likely = funds.filter(Q(name__icontains=part) | Q(text__icontains=part)).order_by("pk")
    for pk, name, text in likely.values_list("pk", "name", "text").iterator():
        if match := keyword.pattern.search(text or "") or keyword.pattern.search(name):
            yield pk, name, match
