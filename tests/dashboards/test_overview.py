import re
from datetime import date, timedelta
from html import unescape

import pytest
from dateutil.relativedelta import relativedelta
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from kiidweb.batches.models import Batch, BatchItem
from kiidweb.core.links import link
from kiidweb.corpus.models import UNSTATED, CauseRecord, Changeset, Fund
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.dashboards.selectors.activity import Throughput, overruling_of
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import enqueue
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors import grades
from kiidweb.runs.services.runs import activate
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.structure import When
from tests.builders import add_funds, add_taxonomy, edit, run_jobs, set_label
from tests.dashboards.corpus import MISTAKES, fund, funds_on, link_on, text_of, train

OVERVIEW = "/overview/"
# In the test, Growth has F1 2/3, Blend 8/9 and Value 2/3. Forgiven, Blend has 1 and Value 4/5.
HARD, SOFT = f"{(2 / 3 + 8 / 9 + 2 / 3) / 3:.3f}", f"{(2 / 3 + 1 + 4 / 5) / 3:.3f}"


def add_unlabelled(count):
    return add_funds([{"policy": f"Unlabelled {n} of {count}"} for n in range(count)])


def review(fund, style, category, *, suggested="", days_ago=0):
    decision = Decision(fund.pk, style.pk, category, 0, suggested=suggested)
    changeset = record_labels(decisions=[decision], by=None)
    Changeset.objects.filter(pk=changeset.pk).update(at=timezone.now() - timedelta(days_ago))
    return changeset


def test_a_row_has_the_scores_worked_out_by_hand(graded, signed_in):
    add_unlabelled(4)
    text = text_of(signed_in("manager").get(OVERVIEW))
    assert re.search(r"style 75.0% \d+% to \d+% 8.3% 16.7% – 90.0% 4", text)
    assert re.search(rf"style 12 {HARD} 0\.\d\d–[\d.]+ {SOFT}", text)
    assert "Suggestions that are right 75.0% Measured on 12 suggestions" in text


def test_a_score_on_a_handful_of_funds_is_a_count(graded, signed_in, monkeypatch):
    monkeypatch.setattr(grades, "FEWEST_FOR_A_SCORE", 30)
    for url in (OVERVIEW, link("dashboards:taxonomy", graded.taxonomy_id), "/runs/", "/errors/"):
        text = text_of(signed_in("manager").get(url))
        assert "9 of 12" in text
        assert "75.0%" not in text


def test_with_no_links_no_mistake_is_called_a_far_error(graded, signed_in):
    edit("style", edits.Unlink(("Growth", "Growth & value")))
    edit("style", edits.Unlink(("Growth & value", "Value")))
    manager = signed_in("manager")
    assert "– 25.0% wrong" in text_of(manager.get(OVERVIEW))
    assert "Far error" not in text_of(manager.get("/errors/"))


def test_concerns_are_ranked_by_severity_and_then_by_the_funds_that_they_affect(graded, signed_in):
    def concerns():
        return [concern.text for concern in Overview().concerns]

    add_unlabelled(2)
    poor = "Suggestions for style are right only 75.0% of the time. 16.7% are far errors."
    small = "In style, 3 classes have fewer than 20 funds to learn from."
    assert concerns() == [poor, small, "2 funds are waiting for review."]
    add_unlabelled(30)
    assert concerns() == [poor, "32 funds are waiting for review.", small]

    refits = Job.objects.filter(pk=enqueue("runs.refresh").pk)
    refits.update(state="failed", finished_at=timezone.now())
    assert "retraining failed" in concerns()[0]
    refits = Job.objects.filter(pk=enqueue("runs.refresh").pk)
    refits.update(state="done", finished_at=timezone.now())
    assert "retraining failed" not in concerns()[0]

    Job.objects.filter(pk=enqueue("runs.score").pk).update(
        state="failed", finished_at=timezone.now()
    )
    assert "retraining failed" in concerns()[0]
    Fit.objects.filter(is_active=True).update(activated_at=timezone.now())
    assert "retraining failed" not in concerns()[0]


def test_each_number_opens_the_funds_behind_it(graded, signed_in):
    manager = signed_in("manager")
    add_unlabelled(4)
    overview = manager.get(OVERVIEW)
    assert funds_on(manager.get(link_on(overview, "16.7%"))) == ["test Growth 1", "test Growth 0"]
    assert len(funds_on(manager.get(link_on(overview, HARD)))) == 12
    assert len(manager.get(link_on(overview, "4")).context["rows"]) == 4


def test_a_new_link_shows_at_once_while_the_run_keeps_its_figures(graded, signed_in):
    manager = signed_in("manager")
    edit("style", edits.Link(("Growth", "Value")))
    overview = manager.get(OVERVIEW)
    assert re.search(rf"25.0% 0.0% .* {HARD} \S+ 1\.000", text_of(overview))
    assert funds_on(manager.get(link_on(overview, "0.0%"))) == []
    assert SOFT in text_of(manager.get(graded.run.get_absolute_url()))


def test_scores_and_counts_split_by_language(graded, signed_in):
    manager = signed_in("manager")
    add_unlabelled(4)
    assert re.search("style 66.7% .* 100.0% 0", text_of(manager.get(f"{OVERVIEW}?language=it")))
    page = text_of(manager.get(link("dashboards:taxonomy", graded.taxonomy_id)))
    assert "EN 9 77.8%" in page
    assert "IT 3 66.7%" in page


@pytest.mark.postgres
def test_the_trend_runs_from_the_first_active_model_to_the_present(graded, signed_in, monkeypatch):
    train({})
    assert "+25.0 points" in text_of(signed_in("manager").get(OVERVIEW))
    monkeypatch.setattr(grades, "FEWEST_FOR_A_SCORE", 30)
    assert "+25.0 points" not in text_of(signed_in("manager").get(OVERVIEW))


def test_the_trend_ends_at_the_score_beside_it_after_a_label_is_corrected(graded, signed_in):
    train({})
    tested = fund("test Value 0")
    set_label(tested, "style", "Growth")
    page = text_of(signed_in("manager").get(OVERVIEW))
    assert re.search(r"style 91\.7% .* \+16\.7 points from 75\.0%", page)


def test_going_back_to_the_first_model_shows_no_gain(graded, signed_in):
    train({})
    activate(fit=Fit.objects.get(pk=graded.pk), by=None)
    run_jobs(skip=["runs.refresh"])
    assert "The first model is active" in text_of(signed_in("manager").get(OVERVIEW))
    trend = Overview().rows[0].trend
    assert ([point.right for point in trend.points], trend.change) == ([0.75, 1, 0.75], 0)


@pytest.mark.parametrize("pinned", [True, False])
def test_a_corrected_label_changes_the_score_at_once_as_it_does_under_sources(
    graded, signed_in, pinned
):
    graded.taxonomy.fits.update(is_pinned=pinned)
    manager, sources = signed_in("manager"), link("sources:comparison", graded.taxonomy_id)
    assert "style 75.0%" in text_of(manager.get(OVERVIEW))
    set_label(fund("test Growth 0"), "style", "Value")
    assert "style 83.3%" in text_of(manager.get(OVERVIEW))
    assert "Our model 83.3%" in text_of(manager.get(sources))
    assert "75.0%" in text_of(manager.get(graded.run.get_absolute_url()))


def test_a_weak_taxonomy_is_named_even_if_its_mistakes_are_near_misses(style, signed_in):
    train({f"test Growth {house}": ("Blend", 0.9) for house in range(4)})
    home = signed_in("manager").get("/")
    assert "Warning Suggestions for style are right only 66.7% of the time." in text_of(home)
    assert 'aria-label="Poor"' in home.text


def test_the_share_labelled_leaves_out_the_funds_to_which_a_taxonomy_does_not_apply(db, signed_in):
    rows = [("Bond", "Long"), *[("Bond", "")] * 3, *[("Equity", "")] * 6]
    add_funds({"policy": f"Text {n}", "asset": a, "maturity": m} for n, (a, m) in enumerate(rows))
    edit("maturity", When({"asset": ["Bond"]}, "Not applicable"))
    manager = signed_in("manager")
    page = manager.get(OVERVIEW)
    assert "maturity Not tested – 25.0% 3" in text_of(page)
    assert len(manager.get(link_on(page, "25.0%")).context["rows"]) == 1


def test_funds_that_wait_for_their_document_are_not_called_finished(style, signed_in, tmp_path):
    manager = signed_in("manager")
    assert "Every fund has its answers" in text_of(manager.get("/"))
    (file := tmp_path / "new.csv").write_text("isin,name,policy\nIE00B4L5Y983,World,\n")
    call_command("import", file, "--batch", "March")
    home = text_of(manager.get("/"))
    assert "Every fund has its answers" not in home
    assert "Waiting for a document 1" in home
    assert "36 classified 0 waiting for review 1 waiting for a document" in home


@pytest.mark.postgres
def test_each_answer_counts_once_for_whoever_gave_it_last_and_in_that_month(style):
    this_month = timezone.localdate().replace(day=1)
    CauseRecord.objects.update(at=timezone.now() - relativedelta(months=7))
    set_label(fund("train Value 0"), "style", "Growth")
    set_label(fund("train Value 0"), "style", "Growth & value")
    add_unlabelled(3)
    months = Overview().totals.decisions_by_month
    assert len(months) == 8
    assert {month: counts for month, counts in months.items() if counts} == {
        this_month - relativedelta(months=7): {"import": 35},
        this_month: {"person": 1},
    }


@pytest.mark.postgres
def test_each_bar_of_who_decided_links_to_its_answers(style, signed_in):
    CauseRecord.objects.update(at=timezone.now() - relativedelta(months=2))
    set_label(fund("train Value 0"), "style", "Growth")
    manager = signed_in("manager")
    by_import, by_person = manager.get("/").context["deciders_chart"].traces
    assert funds_on(manager.get(by_person["customdata"][-1])) == ["train Value 0"]
    assert len(funds_on(manager.get(by_import["customdata"][-3]))) == by_import["y"][-3] == 35
    assert "There are no such answers" in text_of(manager.get(by_import["customdata"][-1]))


def test_taxonomies_without_a_tested_model_share_one_concern(style):
    add_funds([{"policy": "Lends.", "maturity": "Short", "rating": "High"}])
    untested = [each.text for each in Overview().concerns if "No model" in each.text]
    assert untested == ["No model has been tested for style, maturity or rating yet."]


@pytest.mark.postgres
def test_a_batchs_progress_is_drawn_day_by_day_up_to_its_due_date(style, signed_in):
    now, funds = timezone.now(), [*add_unlabelled(4), fund("train Value 0")]
    CauseRecord.objects.update(at=now - timedelta(9))
    due = timezone.localdate() + timedelta(5)
    batch = Batch.objects.create(name="March", due=due, created_at=now - timedelta(2))
    BatchItem.objects.bulk_create(BatchItem(batch=batch, fund=each) for each in funds)
    set_label(funds[0], "style", "Growth")
    CauseRecord.objects.filter(at__gte=now).update(at=now - timedelta(1))
    set_label(funds[1], "style", "Growth")
    done, needed, *_ = signed_in("manager").get("/").context["progress_chart"].traces
    assert done["y"] == (1, 1, 2, 3)
    assert (needed["x"][-1], needed["y"]) == (due.isoformat(), (1, 5))


def test_the_totals_are_counted_again_only_after_a_change(graded):
    first = Overview().totals
    assert Overview().totals is first
    [new] = add_unlabelled(1)
    assert Overview().throughput.waiting == 1
    changeset = review(new, graded.taxonomy, "growth")
    assert Overview().throughput.waiting == 0
    undo_labels(changeset=changeset, by=None)
    assert Overview().throughput.waiting == 1


@pytest.mark.parametrize(
    ("view", "far", "near"), [("counts", "2", "1"), ("row", "50%", "25%"), ("column", "40%", "20%")]
)
def test_the_matrix_tells_near_misses_from_far_errors(graded, signed_in, view, far, near):
    manager = signed_in("manager")
    page = manager.get(link("dashboards:taxonomy", graded.taxonomy_id, matrix=view))
    cells = re.findall(r'<td class="(near|far)".*?href="(.*?)".*?>(.*?)</a>', page.text)
    assert [(kind, text) for kind, _, text in cells] == [("far", far), ("near", near)]
    assert funds_on(manager.get(unescape(cells[1][1]))) == ["test Value 3"]


def test_each_point_of_the_reliability_curve_opens_its_funds(graded, signed_in):
    manager = signed_in("manager")
    page = manager.get(link("dashboards:taxonomy", graded.taxonomy_id))
    curve = page.context["reliability_chart"].traces[-1]
    assert curve["y"] == [0, 0, 0.9]
    assert [len(funds_on(manager.get(url))) for url in curve["customdata"]] == [1, 1, 10]


def test_archived_funds_are_not_counted_and_unstated_ones_are_not_waiting(style, signed_in):
    unstated, _ = add_unlabelled(2)
    set_label(unstated, "style", UNSTATED)
    Fund.objects.filter(name__startswith="train").update(state=Fund.State.ARCHIVED)
    [row] = Overview().rows
    assert (row.coverage.funds, row.coverage.waiting) == (26, 1)


def test_throughput_counts_funds_that_are_finished(style):
    first, second, undone, today = add_unlabelled(4)
    review(first, style, "growth", days_ago=2)
    review(second, style, "growth", days_ago=2)
    undo_labels(changeset=review(undone, style, "growth", days_ago=2), by=None)
    review(today, style, "growth")
    set_label(fund("test Value 0"), "style", "Growth")
    add_unlabelled(8)
    found = Overview().throughput
    assert sorted(found.by_day.values()) == [1, 2]
    assert (found.rate, found.waiting) == (2, 9)

    add_taxonomy("region", "Europe")
    assert Overview().throughput.by_day == {}
    set_label(first, "region", "Europe")
    assert Overview().throughput.by_day == {timezone.localdate(): 1}


def test_on_the_first_day_the_rate_is_that_days():
    assert Throughput({timezone.localdate(): 30}, waiting=100).days_left == 4


@pytest.mark.parametrize("finished", [{}, {date(2027, 3, 1): 1}])
def test_a_few_finished_funds_give_no_estimate_of_the_days_left(finished):
    assert Throughput(finished, waiting=100).days_left is None


def test_overruling_counts_only_decisions_made_with_a_suggestion_in_sight(style, signed_in):
    agreed, against, blind = add_unlabelled(3)
    review(agreed, style, "growth", suggested="growth")
    review(against, style, "value", suggested="growth")
    review(blind, style, "value")
    assert overruling_of(style) == [(timezone.localdate(), 1, 2)]

    manager = signed_in("manager")
    chart = manager.get(link("dashboards:taxonomy", style.pk)).context["overruling_chart"]
    listed = text_of(manager.get(chart.traces[0]["customdata"][0]))
    assert "1 fund where analysts overruled" in listed
    assert f"{against.name} style Growth Value" in listed


PAGES = ("overview", "errors", "map", "runs", "best", "compare")


def test_every_page_says_what_to_do_before_there_are_funds(signed_in):
    manager = signed_in("manager")
    for name in PAGES:
        assert 'class="empty"' in manager.get(reverse(f"dashboards:{name}")).text


def test_a_taxonomy_with_no_model_still_has_its_pages(style, signed_in):
    manager = signed_in("manager")
    assert "No scores yet" in text_of(manager.get(link("dashboards:taxonomy", style.pk)))
    for name in PAGES:
        assert manager.get(reverse(f"dashboards:{name}")).status_code == 200


def test_a_mistyped_address_is_explained_or_ignored(style, signed_in):
    manager, fit = signed_in("manager"), train(MISTAKES)
    train({}, c=1.0)
    urls = [reverse(f"dashboards:{name}") for name in (*PAGES, "decisions", "compared_funds")]
    names = "taxonomy fit language day baseline candidate page above length kind truth".split()
    for url in [*urls, link("dashboards:taxonomy", fit.taxonomy_id)]:
        for query in (dict.fromkeys(names, "9" * 30), {"language": "xx", "page": "-1"}):
            assert manager.get(url, query).status_code in (200, 400), url


def test_the_overview_says_when_folds_could_not_hold_whole_houses(signed_in):
    add_funds([{"policy": f"Text {n}", "company": "Alone", "style": "Value"} for n in range(9)])
    assert "chosen by their text" in text_of(signed_in("manager").get(OVERVIEW))
