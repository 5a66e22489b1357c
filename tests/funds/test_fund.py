from playwright.sync_api import expect

from kiidweb.corpus.models import Fund
from kiidweb.review.filters import funds_matching
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_taxonomy, label_of, set_label


def correction(fund, **changes):
    current = {"name": fund.name, "house": fund.house, "text": fund.document.text}
    return {**current, "seen_document": fund.document.pk, **changes}


def labels_form(taxonomy, answer, shown, revision=1):
    pk = get_taxonomy(taxonomy).pk
    return {f"{pk}-answer": answer, f"{pk}-shown": shown, f"{pk}-revision": revision}


def test_a_label_set_on_the_page_enters_the_history_and_a_stale_one_is_refused(four, signed_in):
    client, url = signed_in("analyst", "ann"), four[0].get_absolute_url()
    page = client.post(f"{url}label/", labels_form("asset", "bond", "equity"), follow=True)
    history = [(str(m.changeset.by), *m.changes[0][1:]) for m in page.context["timeline"]]
    assert history == [("ann", "Equity", "Bond"), ("None", "", "Equity")]
    assert client.post(f"{url}label/", labels_form("asset", "stocks", "equity")).status_code == 409
    assert label_of(four[0], "asset") == "Bond"


def test_one_save_keeps_every_changed_label_with_its_reason_and_touches_no_other(four, page_as):
    add_taxonomy("region", "Japan", "Europe")
    add_taxonomy("size", "Small", "Large")
    page = page_as("analyst")
    page.goto(four[0].get_absolute_url())
    page.get_by_label("region", exact=True).select_option("Japan")
    page.get_by_label("size", exact=True).select_option("Large")
    page.get_by_label("Reason").fill("The first sentence says so.")
    page.get_by_role("button", name="Save labels").click()
    expect(page.locator(".timeline").get_by_text("The first sentence says so.")).to_have_count(2)
    assert list(four[0].labels.order_by("taxonomy").values_list("category", "source")) == [
        ("equity", "import"),
        ("japan", "person"),
        ("large", "person"),
    ]


def test_a_correction_is_a_new_version_shown_with_its_difference(four, signed_in):
    fund, text = four[0], "Buys shares of <b>Korean</b> companies."
    url = f"{fund.get_absolute_url()}correct/"
    page = signed_in("analyst").post(url, correction(fund, text=text, house="Oak"), follow=True)
    assert "<del>Japanese</del> <ins>&lt;b&gt;Korean&lt;/b&gt;</ins>" in page.text
    assert [(d.version, d.text) for d in fund.documents.order_by("pk")] == [
        (1, "Buys shares of Japanese companies."),
        (2, text),
    ]
    assert list(funds_matching("q=oak+korean")) == [fund]
    assert label_of(fund, "asset") == "Equity"


def test_a_stale_correction_is_not_saved_and_not_lost(four, signed_in):
    fund, url = four[0], f"{four[0].get_absolute_url()}correct/"
    signed_in("analyst", "ann").post(url, correction(fund, text="By Ann."))
    page = signed_in("analyst", "ben").post(url, correction(fund, text="By Ben."))
    assert "got a new version" in page.text
    assert "By Ben." in page.text
    assert Fund.objects.get(pk=fund.pk).document.text == "By Ann."


def test_split_share_classes_keep_their_text_and_label_and_then_go_their_own_way(four, signed_in):
    fund, client = four[0], signed_in("analyst")
    fund.share_classes.create(code="X", name="Alder Japan Small")
    url = f"{fund.get_absolute_url()}split/"
    for wrong in ([], ["F1", "X"], ["F2"]):
        assert client.post(url, {"codes": wrong}).status_code in (400, 409)
    client.post(url, {"codes": ["X"]})
    apart = Fund.objects.get(share_classes__code="X")
    assert (apart.name, apart.fold) == ("Alder Japan Small", fund.fold)
    assert (apart.document.text, apart.document.fund) == (fund.document.text, apart)
    assert label_of(apart, "asset") == "Equity"
    set_label(apart, "asset", "Bond")
    assert label_of(fund, "asset") == "Equity"


def test_an_archived_fund_leaves_the_table_and_comes_back_whole(four, signed_in):
    fund, url = four[0], f"{four[0].get_absolute_url()}archive/"
    assert signed_in("analyst").post(url).status_code == 403
    assert "is archived" in signed_in("expert").post(url, follow=True).text
    assert fund not in funds_matching("")
    assert list(funds_matching("state=archived")) == [fund]
    signed_in("expert").post(url, {"bring_back": ""})
    assert list(funds_matching("taxonomy=asset&label=Equity")) == [fund]


def test_a_fund_that_an_import_is_still_bringing_has_no_page(four, signed_in, api):
    Fund.every.filter(pk=four[0].pk).update(state=Fund.State.STAGED)
    assert signed_in("expert").get(four[0].get_absolute_url()).status_code == 404
    assert api("expert").get(f"/api/funds/{four[0].pk}/").status_code == 404
