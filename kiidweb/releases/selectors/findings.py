"""What a release's dry run finds. No finding stops a release, which takes what is approved."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.core.bulk import among
from kiidweb.corpus.models import ClientProfile, Conflict, Fund, Status
from kiidweb.corpus.selectors.clients import lacks_wording, wording_warning
from kiidweb.corpus.selectors.conflicts import in_conflict
from kiidweb.corpus.selectors.outcomes import fund_outcomes, open_in
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.services.outcomes import DELIVERED
from kiidweb.review.selectors.guardrails import keyword_conflicts
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.selectors import exported_share_classes


class FindingKind(NamedTuple):
    title: str
    outcome: str


KINDS = {
    "blank": FindingKind("Blank", "The fund has no class in this taxonomy, so its cell is empty."),
    "unapproved": FindingKind("Unapproved", "The last approved class is released."),
    "contradictory": FindingKind(
        "Contradictory",
        "The label does not fit the fund's other classes, so it is not released.",
    ),
    "exception": FindingKind(
        "Exception to a rule",
        "A person or a file overrules a rule. The label is released.",
    ),
    "no category": FindingKind(
        "No category", "No category fits its classes, so the cell is released empty."
    ),
    "guardrail": FindingKind(
        "Against a keyword", "The label is released, although a keyword suggests another class."
    ),
    "split": FindingKind("In a split class", "The class from before the split is released."),
    "changed text": FindingKind(
        "Changed text", "The classes were decided on an earlier version of the text."
    ),
    "no text": FindingKind(
        "No text",
        "The fund has no document yet. It is released with the classes that it has.",
    ),
    "no wording": FindingKind(
        "No code or translation", "The client gets our own name for the class."
    ),
}
FINDING_SHEET = "Still to do, by share class"
FINDING_HEADER = ("finding", "fund_id", "isin", "name", "taxonomy", "detail")


@dataclass(frozen=True)
class ReleaseFinding:
    kind: str
    taxonomy: Taxonomy | None
    funds: QuerySet[Fund]
    detail: str = ""

    @cached_property
    def count(self) -> int:
        return self.funds.count()

    @property
    def title(self) -> str:
        return KINDS[self.kind].title

    @property
    def outcome(self) -> str:
        return self.detail or KINDS[self.kind].outcome


def findings() -> list[ReleaseFinding]:
    """Return the findings that concern at least one fund, grouped by kind."""
    found = [each for taxonomy in live_taxonomies() for each in _within(taxonomy)]
    found.append(
        ReleaseFinding("changed text", None, Fund.objects.filter(changed_at__isnull=False))
    )
    found.append(ReleaseFinding("no text", None, Fund.every.filter(state=Fund.State.WAITING)))
    return sorted((f for f in found if f.count), key=lambda f: list(KINDS).index(f.kind))


def totals(found: Sequence[ReleaseFinding]) -> dict[str, int]:
    """Count the findings of each kind. A fund counts once in each taxonomy."""
    counts = Counter(dict.fromkeys(KINDS, 0))
    for finding in found:
        counts[finding.kind] += finding.count
    return dict(counts)


def finding_rows(
    found: Sequence[ReleaseFinding], report: Callable[[float, str], None] = lambda *_: None
) -> Iterator[tuple[str, ...]]:
    """Yield a row per share class, with the columns of FINDING_HEADER."""
    done, total = 0, sum(finding.count for finding in found)
    for finding in found:
        report(done / total, f"Listing: {finding.title}")
        about = str(finding.taxonomy or ""), finding.outcome
        share_classes = exported_share_classes().filter(fund__in=finding.funds.values("pk"))
        for names in share_classes.values_list("code", "isin", "name").iterator():
            yield finding.kind, *names, *about
        done += finding.count


def _against_tables(taxonomy: Taxonomy, funds: QuerySet[Fund]) -> Iterator[ReleaseFinding]:
    for kind, conflict, detail in (
        (
            "contradictory",
            Conflict.CONTRADICTION,
            "Its category and its classes do not go together, so this label is not released.",
        ),
        ("exception", Conflict.EXCEPTION, ""),
        ("no category", Conflict.NO_CATEGORY, ""),
    ):
        having = funds.filter(pk__in=in_conflict(taxonomy, conflict).values("fund"))
        yield ReleaseFinding(kind, taxonomy, having, detail)


def _within(taxonomy: Taxonomy) -> Iterator[ReleaseFinding]:
    split = fund_outcomes(taxonomy).filter(status=Status.SPLIT).values("fund")
    unstated = fund_outcomes(taxonomy).filter(status=Status.UNSTATED).values("fund")
    funds = Fund.every.filter(state__in=[Fund.State.LIVE, Fund.State.WAITING])
    yield ReleaseFinding("blank", taxonomy, funds.filter(open_in(taxonomy)).exclude(pk__in=split))
    yield ReleaseFinding(
        "blank",
        taxonomy,
        funds.filter(pk__in=unstated),
        "The text does not say, so the cell is released empty.",
    )
    contradicted = fund_outcomes(taxonomy).filter(status=Status.CONTRADICTED).values("fund")
    yield ReleaseFinding("contradictory", taxonomy, funds.filter(pk__in=contradicted))
    yield from _against_tables(taxonomy, funds)
    yield ReleaseFinding(
        "guardrail", taxonomy, funds.filter(pk__in=among(keyword_conflicts(taxonomy)))
    )
    proposed = open_proposals().filter(taxonomy=taxonomy).values("fund")
    yield ReleaseFinding("unapproved", taxonomy, funds.filter(pk__in=proposed))
    yield ReleaseFinding("split", taxonomy, funds.filter(pk__in=split))
    yield from _without_wording(taxonomy)


def _without_wording(taxonomy: Taxonomy) -> Iterator[ReleaseFinding]:
    """Yield, for each client, the funds whose class lacks the code or translation that it wants."""
    clients = [c for c in ClientProfile.objects.all() if c.writing and c.receives(taxonomy.pk)]
    outcomes = taxonomy.outcomes.filter(fund__state__in=DELIVERED)
    keys = outcomes.values_list("category", flat=True).distinct() if clients else ()
    classes = {key: answer.parts for key in keys if (answer := taxonomy.rules.follow(key))}
    for client in clients:
        lacking = {key: [c for c in classes[key] if lacks_wording(c, client)] for key in classes}
        cells = outcomes.filter(category__in=[key for key in lacking if lacking[key]])
        isins = set(client.isins)
        received = {
            (fund, key)
            for fund, key, isin in cells.values_list("fund", "category", "share_class__isin")
            if not isins or isin in isins
        }
        named = (
            category for key in sorted({key for _, key in received}) for category in lacking[key]
        )
        funds = Fund.every.filter(pk__in=among({fund for fund, _ in received}))
        yield ReleaseFinding("no wording", taxonomy, funds, wording_warning(client, named))
