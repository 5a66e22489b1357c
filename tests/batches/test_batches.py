from collections import Counter
from datetime import date, timedelta

import pytest
from django.core.management import call_command
from django.template.loader import render_to_string
from django.utils import timezone

from kiidweb.batches.models import Batch
from kiidweb.batches.selectors import BatchTally, progress_of
from kiidweb.batches.signals import batch_finished
from kiidweb.corpus.models import Changeset
from tests.builders import add_funds, set_label
from tests.review.desks import catch_up

NEXT_YEAR = timezone.localdate() + timedelta(days=365)


@pytest.fixture
def month(db):
    """Four funds that wait, of which three are one house's and one is Italian, and two labelled."""
    rows = [("A", "en", ""), ("A", "en", ""), ("A", "it", ""), ("B", "en", "")]
    rows += [("C", "en", "Equity"), ("C", "en", "Bond")]
    return add_funds(
        {"policy": f"Policy {n}.", "company": house, "language": language, "asset": asset}
        for n, (house, language, asset) in enumerate(rows)
    )


def make(eva, query="", **fields):
    ids = list(eva.client.get("/batches/new/").context["form"]["analysts"].value())
    asked = {"name": "March", "due": NEXT_YEAR, "how": "evenly", "analysts": ids, **fields}
    assert eva.client.post(f"/batches/new/?{query}", asked).status_code == 302
    return Batch.objects.get(name=asked["name"])


def shares(batch):
    return {str(tally.analyst): dict(tally.stages) for tally in progress_of(batch).analysts}


def test_a_batch_is_dealt_worked_through_and_announced_once(month, ann, ben, eva):
    batch, finished = make(eva), []

    def note(batch, **_):
        finished.append(batch.name)

    batch_finished.connect(note)
    assert shares(batch) == {"ann": {"open": 2}, "ben": {"open": 2}, "None": {"done": 2}}
    assert "Too early to say" in eva.client.get("/batches/").text
    assert "2 funds are waiting for you" in ann.client.get("/my-work/").text
    token = ann.save(ann.next_card("mine"), {"asset": "Bond"})
    assert shares(batch)["ann"] == {"open": 1, "done": 1}
    assert "Too early to say" in eva.client.get(batch.get_absolute_url()).text
    ann.post("undo", token=token)
    assert shares(batch)["ann"] == {"open": 2}

    for desk in (ann, ben):
        while card := desk.next_card("mine"):
            desk.save(card, {"asset": "Bond"})
        catch_up()
    assert finished == ["March"]


def test_dealing_again_keeps_groups_whole_and_leaves_what_is_done(month, ann, ben, eva, api):
    batch = make(eva, "status=unlabelled", how="house")
    assert shares(batch) == {"ann": {"open": 3}, "ben": {"open": 1}}
    set_label(month[0], "asset", "Bond")
    asked = {"how": "language", "analysts": list(batch.items.values_list("analyst", flat=True))}
    assert (
        "Who takes which language" in eva.client.post(f"/batches/{batch.pk}/reassign/", asked).text
    )
    chosen = {"group": ["en", "it"], "to": ["ben", ""]}
    eva.client.post(f"/batches/{batch.pk}/reassign/", asked | chosen)
    assert shares(batch) == {"ann": {"open": 1, "done": 1}, "ben": {"open": 2}}

    lead = api("expert", "eva")
    asked = {"name": "Again", "due": NEXT_YEAR, "filter": "house=C", "look_again": True}
    made = lead.post("/api/batches/", asked | {"how": "class", "taxonomy": "asset"}, format="json")
    assert [tally["funds"]["open"] for tally in made.json()["progress"]["analysts"]] == [1, 1]
    address = f"/api/batches/{made.json()['id']}/"
    dealing = {"how": "class", "taxonomy": "asset", "assigned": {"Bond": "ann", "Equity": "ann"}}
    assert lead.post(f"{address}deal/", dealing, format="json").status_code == 200
    ann.save(ann.next_card(fund=month[4].pk))
    listed = lead.get(f"{address}funds/?analyst=ann").json()["results"]
    assert [(row["stage"], row["analyst"]) for row in listed] == [("done", "ann"), ("open", "ann")]
    assert lead.post("/api/batches/", asked, format="json").status_code == 400


@pytest.mark.parametrize(("left", "expected"), [(30, date(2027, 3, 8)), (10, date(2027, 3, 4))])
def test_the_date_follows_the_pace_in_working_days(monkeypatch, left, expected):
    monday = timezone.now().replace(year=2027, month=3, day=1, hour=12)
    monkeypatch.setattr(timezone, "now", lambda: monday + timedelta(days=2))
    monkeypatch.setattr(timezone, "localdate", lambda at=None: (at or timezone.now()).date())
    batch = Batch(created_at=monday, due=date(2027, 3, 5))
    tally = BatchTally(batch, None, Counter(open=left, done=30), worked=30)
    assert (tally.expected, tally.on_time) == (expected, left == 10)


@pytest.mark.parametrize(("worked", "on_time"), [(1, None), (9, None), (10, True)])
def test_a_batch_is_not_on_time_before_ten_funds_are_finished(worked, on_time):
    batch = Batch(created_at=timezone.now(), due=timezone.localdate() + timedelta(365))
    assert BatchTally(batch, None, Counter(open=20, done=worked), worked).on_time is on_time


@pytest.mark.parametrize(
    ("days", "worked", "on_time"), [(0, 1, None), (0, 40, None), (2, 1, None), (2, 10, False)]
)
def test_a_batch_is_not_late_before_its_pace_is_known(monkeypatch, days, worked, on_time):
    monday = timezone.now().replace(year=2027, month=3, day=1, hour=12)
    monkeypatch.setattr(timezone, "localdate", lambda at=monday + timedelta(days): at.date())
    batch = Batch(created_at=monday, due=date(2027, 3, 31))
    tally = BatchTally(batch, None, Counter(open=2000, done=worked), worked)
    badge = render_to_string("batches/on_time.html", {"tally": tally})
    assert tally.on_time is on_time
    # 2,000 funds at 10 in three days take 600 working days, which are 120 weeks.
    assert ("Too early to say" if on_time is None else "Expected on 20 Jun 2029") in badge


def test_an_import_makes_a_batch_whose_funds_may_wait_for_their_documents(db, ann, eva, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    first.write_text(
        "isin,name,policy,asset\nIE00B4L5Y983,World,,\nIE00B3RBWM25,All,Buys shares.,Equity\n"
    )
    call_command("import", first, "--label", "asset", "--batch", "March", "--due", "2030-03-31")
    batch = Batch.objects.get(name="March", due=date(2030, 3, 31))
    assert shares(batch) == {"ann": {"no_document": 1}, "None": {"done": 1}}
    assert "IE00B4L5Y983" in eva.client.get("/batches/missing-documents/").text

    second.write_text("isin,name,policy\nIE00B4L5Y983,World,Tracks the world's shares.\n")
    call_command("import", second, "--batch", "March")
    assert ann.next_card("mine").fund.name == "World"
    assert "IE00B4L5Y983" not in eva.client.get("/batches/missing-documents/").text


def test_an_old_label_is_due_a_fresh_look_until_someone_stands_by_it(month, ann, api):
    rule = {"taxonomy": "asset", "fresh_look_days": 365}
    assert api("expert").post("/api/review-rules/", rule, format="json").status_code == 200
    assert ann.whole("fresh") == []
    Changeset.objects.update(at=timezone.now() - timedelta(days=366))
    card = ann.next_card("fresh")
    assert card.rows["asset"]["asks"]
    token = ann.save(card, {"asset": "Equity"})
    assert ann.whole("fresh") == [month[5].pk]
    ann.post("undo", token=token)
    assert len(ann.whole("fresh")) == 2


def test_a_team_of_one_sees_no_batches_or_approvals(month, eva, api):
    for address in ("/review/", "/queues/", "/funds/", "/export/", "/review-rules/"):
        page = eva.client.get(address).text
        assert not any(word in page for word in ("Batches", "a batch", "pprov", "My work")), address
    rule = {"taxonomy": "asset", "approve_all": True}
    assert api("expert", "eva").post("/api/review-rules/", rule, format="json").status_code == 400


def test_queues_and_questions_are_in_the_api(month, api):
    ann, eva = api("analyst", "ann"), api("expert", "eva")
    queues = {queue["key"]: queue["funds"] for queue in ann.get("/api/queues/").json()["results"]}
    assert (queues["unsure"], "expert" in queues) == (4, False)
    first = ann.get("/api/queues/unsure/funds/").json()["results"][0]
    asked = {"fund": first["fund"], "text": "Which?", "taxonomy": "asset", "for_expert": True}
    settle = (
        f"/api/comments/{ann.post('/api/comments/', asked, format='json').json()['id']}/settle/"
    )
    [queued] = eva.get("/api/queues/expert/funds/").json()["results"]
    assert queued["doubts"] == [{"taxonomy": "asset", "reason": "Which?"}]
    assert eva.post(settle).status_code == 400
    set_label(month[0], "asset", "Bond")
    assert eva.post(settle).json()["answer"] == "Bond"
    assert ann.get("/api/comments/?settled=false").json()["count"] == 0
