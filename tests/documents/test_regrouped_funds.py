"""A person's merge or split holds when documents are read again, checked or chosen."""

from kiidweb.corpus.models import ShareClass
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.regroupings import (
    merge_funds,
    split_off_share_classes,
    undo_regrouping,
)
from tests.documents.test_choices import OTHER_ISIN, RIVALS, unsure
from tests.documents.test_queue import waiting
from tests.readers.pdf.printing import ISIN, WORDINGS, kid
from tests.transfer.steps import fund

BONDS = "It lends to governments and to companies of good standing, for a steady income."


def merge(other, into):
    return merge_funds(fund=fund(into), other=fund(other), choices={}, by=None)


def test_rereading_keeps_the_share_classes_that_were_merged_in(pdfs, documents, exported):
    pdfs(kid(), kid(isin=OTHER_ISIN, name="Alder Bonds", policy=BONDS))
    merge(OTHER_ISIN, into=ISIN)
    before = exported()
    documents("reread")
    assert exported() == before
    assert ShareClass.objects.get(code=OTHER_ISIN).name == "Alder Bonds"


def test_a_check_leaves_the_queue_while_its_fund_is_merged_away(pdfs):
    pdfs(unsure("Alder Water", ISIN, *RIVALS), unsure("Alder Timber", OTHER_ISIN, *RIVALS))
    merged = merge(OTHER_ISIN, into=ISIN)
    assert [each.found["name"] for each in waiting()] == ["Alder Water"]
    undo_regrouping(regrouping=merged, by=None)
    assert len(waiting()) == 2


def test_after_a_split_each_fund_reads_its_own_kid(pdfs):
    hedged = f"{WORDINGS['en'].policy()} This share class is hedged against currency risk."
    pdfs(kid(), kid(isin=OTHER_ISIN, policy=hedged))
    split_off_share_classes(fund=fund(ISIN), codes=[OTHER_ISIN], by=None)
    assert [fund(code).policy.isins for code in (ISIN, OTHER_ISIN)] == [ISIN, OTHER_ISIN]


def test_a_corrected_benchmark_brings_its_standard_name(pdfs, user, exported):
    pdfs(kid(policy=f"{BONDS} The benchmark is the MSCI World Index."))
    correct_attribute(fund=fund(ISIN), name="benchmark", text="S&P500", by=user("analyst"))
    assert exported()[ISIN]["benchmark_index"] == "S&P 500"
