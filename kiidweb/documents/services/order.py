"""Setting the team's order of languages, and choosing each stored fund's text again."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.corpus.document_order import counting, rank_of, replaces, series_of
from kiidweb.corpus.models import Document, Fund, LanguageOrder
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.services.documents import set_current_text
from kiidweb.corpus.services.funds import announce_change
from kiidweb.documents.selectors import CHOOSE, stored_pdfs
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import start_job
from kiidweb.readers.language import language_code


@transaction.atomic
def set_language_order(*, languages: Sequence[str], by: User | None, here: bool = False) -> Job:
    """Save the order, and start a job that gives each fund its text in the best language."""
    if unknown := [each for each in languages if not language_code(each)]:
        raise Refused(f"“{unknown[0]}” is not a language's two-letter code, such as en or fr.")
    LanguageOrder.objects.create(languages=list(dict.fromkeys(map(language_code, languages))))
    return start_job(CHOOSE, {"across_types": False}, here=here, by=by)


def follow_order(*, by: User | None, here: bool = False) -> Job:
    """Start a job that applies the order of documents, even where a KID replaces a sheet's text."""
    return start_job(CHOOSE, {"across_types": True}, here=here, by=by)


def choose_texts(*, across_types: bool, progress: Callable[[float, str], None]) -> int:
    """Choose each fund's text again, and return how many changed.

    No fund is queued for review, and a person's corrected text stays.
    """
    others = stored_pdfs().filter(fund=OuterRef("pk")).exclude(pk=OuterRef("policy"))
    funds = Fund.every.filter(Exists(others), policy__isnull=False, policy__created_by=None)
    policies = dict(funds.values_list("pk", "policy"))
    languages, moved = language_order(), 0
    for done, ids in enumerate(chunks := list(batches(policies, 500))):
        progress(done / len(chunks), "Choosing the texts")
        by_fund: defaultdict[int | None, list[Document]] = defaultdict(list)
        documents = Document.objects.filter(fund__in=ids, kind="policy", created_by=None)
        for document in documents.defer("text").order_by("version"):
            by_fund[document.fund_id].append(document)
        with transaction.atomic():
            for fund_id in ids:
                own = by_fund[fund_id]
                now = next((each for each in own if each.pk == policies[fund_id]), None)
                if now and (best := _better(now, own, languages, across_types=across_types)):
                    for fund in Fund.every.select_for_update().filter(pk=fund_id, policy=now):
                        set_current_text(fund, best, review=False)
                        moved += 1
    if moved:
        announce_change()
    return moved


def _better(
    now: Document, own: list[Document], languages: list[str], *, across_types: bool
) -> Document | None:
    rivals = (
        each
        for each in own
        if series_of(each) != series_of(now) and (across_types or rank_of(each) == rank_of(now))
    )
    best = counting(rivals, languages)
    return best if best and replaces(best, now, languages) else None
