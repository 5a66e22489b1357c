from kiidweb.taxonomy import edits
from tests.builders import add_funds, demo_rows, edit, label_of, set_label, undo_edit
from tests.review.desks import ASSET, catch_up


def test_a_wrong_label_is_suspected_until_a_person_stands_by_it(db, ann):
    rows = demo_rows()
    wrong = next(n for n, row in enumerate(rows) if row[ASSET] == "Bond" and "Bond" in row["name"])
    rows[wrong][ASSET] = "Equity"
    fund = add_funds(rows)[wrong]
    catch_up()

    assert fund.pk in ann.whole("suspects")[:3]
    assert fund.pk in ann.whole("combinations")
    card = ann.next_card("suspects", fund=fund.pk)
    assert "suggests “Bond”. The two classes are not neighbours" in card.html
    ann.post("undo", token=ann.save(card, {ASSET: "Bond"}))
    assert fund.pk in ann.whole("suspects")
    set_label(fund, ASSET, "Equity")
    assert fund.pk not in ann.whole("suspects")
    edit(ASSET, edits.Define("Bond", "Debt."))
    catch_up()
    assert fund.pk not in ann.whole("suspects")


def test_a_guardrail_and_a_new_class_each_bring_up_the_funds_that_mention_them(
    suggested_funds, ann
):
    edit(ASSET, edits.Add("Leverage"))
    edit(ASSET, edits.SetKeyword("leverage", "Leverage"))
    catch_up()
    mention = {fund.pk for fund in suggested_funds if "leverage " in fund.policy.text.lower()}

    # A fund with no label gets the keyword's class as its suggestion, so nothing conflicts there.
    conflicting = {
        fund.pk for fund in suggested_funds if fund.pk in mention and label_of(fund, ASSET)
    }
    assert set(ann.whole("guardrails")) >= conflicting != set()
    assert "“leverage” points to Leverage" in ann.next_card("guardrails").html
    lesson = ann.next_card("learning")
    assert "This fund may be “Leverage”" in lesson.html
    assert label_of(lesson.fund, ASSET) is None


def test_a_saved_filter_is_a_queue_for_everyone_and_its_owner_s_to_remove(few_funds, ann, ben):
    made = ann.client.post(
        "/queues/filters/", {"name": "Bonds", "query": "taxonomy=asset&label=Bond"}
    )
    key = made.url.partition("=")[2]
    assert ben.whole(key) == [few_funds[1].pk]
    ben.save(ben.next_card(key))
    assert ben.next_card(key) is None

    edit("asset", edits.Drop(("Bond",)))
    assert "The filter no longer works" in ben.client.get("/queues/").text
    remove = f"/queues/filters/{key.partition('-')[2]}/remove/"
    assert (ben.client.post(remove).status_code, ann.client.post(remove).status_code) == (400, 302)


def test_standing_by_a_label_leaves_a_merge_undoable(few_funds, ann):
    edit("asset", edits.Merge(("Bond", "Equity"), "Securities"))
    ann.save(ann.next_card(fund=few_funds[1].pk), {"asset": "Securities"})
    assert few_funds[1].labels.values_list("category", "source").get() == ("bond", "person")
    assert undo_edit("asset").unmerged == 0
    assert label_of(few_funds[1], "asset") == "Bond"
