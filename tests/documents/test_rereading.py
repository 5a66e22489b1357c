"""Reading stored PDFs again mends what an earlier reader got wrong."""

from kiidweb.corpus.models import AttributeValue, Document, Fund, ShareClass
from kiidweb.jobs.models import Job
from tests.builders import run_jobs
from tests.readers.pdf.printing import HOUSE, ISIN, NAME, kid
from tests.transfer.steps import fund


def as_an_earlier_version_read_it():
    Fund.objects.update(name="Nom du produit", house="Site Web")
    ShareClass.objects.update(name="Nom du produit")
    Document.objects.update(type="", date="", isins="")
    AttributeValue.objects.all().delete()


def test_the_preview_changes_nothing_and_then_the_page_mends(pdfs, signed_in, exported):
    pdfs(kid())
    fund(ISIN).share_classes.create(code="SORTEZAPRES1", isin="SORTEZAPRES1")
    as_an_earlier_version_read_it()
    expert = signed_in("expert")
    preview = expert.post("/documents/reread/").url
    run_jobs(skip=Job.objects.exclude(kind="documents.reread").values_list("kind", flat=True))
    assert all(text in expert.get(preview).text for text in ("Site Web", HOUSE, "SORTEZAPRES1"))
    assert fund(ISIN).house == "Site Web"
    expert.post(preview, {"fund": fund(ISIN).pk})
    [row] = exported().values()
    assert (row["name"], row["company"], row["isin"], row["date"]) == (
        NAME,
        HOUSE,
        ISIN,
        "2025-03-14",
    )
    assert fund(ISIN).name == NAME


def test_what_a_person_or_a_sheet_said_stays(pdfs, documents, correct, imported):
    pdfs(kid())
    as_an_earlier_version_read_it()
    correct(ISIN, name="Alder World")
    imported("isin,company", f"{ISIN},Alder Group")
    assert documents("reread")["mended"] == 1
    assert (fund(ISIN).name, fund(ISIN).house) == ("Alder World", "Alder Group")
    assert documents("reread", "--dry-run")["funds"] == []


def test_a_fund_gets_back_the_policy_that_a_mention_of_its_isin_replaced(pdfs, documents):
    pdfs(kid(), kid(name="Birch Option", isin="none", policy=f"It puts it all into {ISIN}."))
    own, option = fund(ISIN), Fund.objects.get(name="Birch Option")
    option.documents.update(fund=own, version=2, type="")
    Fund.objects.filter(pk=own.pk).update(policy=option.policy)
    option.delete()
    documents("reread", "--fund", ISIN)
    assert fund(ISIN).policy == own.policy
    assert fund(ISIN).changed_at
    assert ISIN in Fund.objects.get(name="Birch Option").policy.text
