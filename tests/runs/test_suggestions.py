import io
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from classifier.constants import Fold
from classifier.recipes.quick import Quick
from kiidweb.core.storage import stored_files
from kiidweb.funds.selectors import classifications_of
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.review.filters import FundFilter, funds_matching
from kiidweb.runs.models import Fit, Rollout, Run, Suggestion
from kiidweb.runs.selectors.fits import active_fit, active_fits, previous_fit
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.services import runs as services
from kiidweb.runs.services.pruning import prune_models
from kiidweb.runs.services.rollouts import write_suggestions
from kiidweb.runs.services.runs import activate, request_refresh, start_run
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.exports import export_table
from tests.builders import (
    add_funds,
    add_taxonomy,
    demo_rows,
    edit,
    label_of,
    run_jobs,
    set_label,
    undo_edit,
)

ASSET = "Asset class"


@pytest.fixture
def funds(db):
    columns = ("fund_id", "name", "company", "policy", ASSET)
    return add_funds([{column: row[column] for column in columns} for row in demo_rows()])


def suggested(funds):
    found = suggestions_for([fund.pk for fund in funds], active_fits())
    return [suggestion.category.name for suggestion in found.values()]


def correct(funds, count=1):
    for fund in [fund for fund in funds if not label_of(fund, ASSET)][:count]:
        set_label(fund, ASSET, "Bond")


def train(recipe):
    run = start_run(recipe=recipe, taxonomies=[get_taxonomy(ASSET)], by=None)
    run_jobs(skip=["runs.refresh"])
    return Fit.objects.get(run=run)


def test_every_fund_gets_a_suggestion_without_anyone_asking(suggested_funds):
    assert len(suggested(suggested_funds)) == 300


def test_many_corrections_make_one_refit_which_learns_from_them(suggested_funds):
    odd = add_funds([{"policy": f"The fund collects rare violins, lot {n}."} for n in range(6)])
    for fund in odd[:5]:
        set_label(fund, ASSET, "Bond")
    assert Job.objects.filter(kind="runs.refresh", state="queued").count() == 1
    run_jobs()
    assert Run.objects.count() == 2
    assert suggested(odd[5:]) == ["Bond"]


def test_nothing_is_refitted_when_there_is_nothing_new_to_learn(suggested_funds):
    edit(ASSET, edits.Link(("Bond", "Equity")))
    run_jobs()
    assert Run.objects.count() == 1
    assert active_fit(get_taxonomy(ASSET)).is_outdated


def test_old_suggestions_stay_until_the_last_chunk_of_the_new(suggested_funds, monkeypatch):
    monkeypatch.setattr(services, "FUNDS_PER_CHUNK", 100)
    old = active_fits()
    correct(suggested_funds)
    run_jobs(skip=["runs.score"])
    chunks = list(Job.objects.filter(kind="runs.score", state="queued"))
    assert len(chunks) == 3
    for chunk in chunks:
        assert active_fits() == old
        execute(claim(chunk.pk))
    assert active_fits() != old
    assert len(suggested(suggested_funds)) == 300


def test_a_fund_that_was_removed_while_it_was_scored_is_skipped(suggested_funds):
    fit, kept = active_fit(get_taxonomy(ASSET)), suggested_funds[0].pk
    ranking, gone = [(next(iter(fit.classes)), 0.5)], 10**6
    write_suggestions(fit=fit, rankings={kept: ranking, gone: ranking})
    assert list(fit.suggestions.filter(confidence=0.5).values_list("fund", flat=True)) == [kept]


def test_a_refit_waits_until_the_one_before_is_live(suggested_funds):
    correct(suggested_funds)
    run_jobs(skip=["runs.score"])
    correct(suggested_funds)
    execute(claim(Job.objects.get(kind="runs.refresh", state="queued").pk))
    assert Run.objects.count() == 2
    run_jobs()
    assert Run.objects.count() == 3


def test_a_suggestion_never_names_a_class_that_is_gone(suggested_funds):
    edit(ASSET, edits.Merge(("Bond", "Equity"), "Securities"))
    assert "Securities" in suggested(suggested_funds)
    edit(ASSET, edits.Drop(("Securities",)))
    assert not {"Bond", "Equity", "Securities"} & set(suggested(suggested_funds))


def test_a_taxonomy_with_too_few_labels_says_so(funds):
    theme = add_taxonomy("Theme", "Water", "Timber")
    set_label(funds[0], "Theme", "Water")
    run_jobs()
    assert "Too few labels" in active_fit(theme).note


def test_a_worse_recipe_takes_over_only_on_an_experts_word(suggested_funds):
    asset = get_taxonomy(ASSET)
    first, worse = active_fit(asset), train(Quick(c=1e-6, weighted=False))
    assert active_fit(asset) == first
    activate(fit=worse, by=None, pin=False)
    run_jobs()
    assert (active_fit(asset), previous_fit(asset)) == (worse, first)
    correct(suggested_funds)
    run_jobs()
    assert active_fit(asset).run.options["c"] == 1e-6
    assert previous_fit(asset) == first


def test_a_model_chosen_by_hand_stays_until_it_is_unpinned(suggested_funds, signed_in, api):
    asset, expert = get_taxonomy(ASSET), signed_in("expert")
    first = active_fit(asset)
    correct(suggested_funds)
    run_jobs()
    choose = reverse("dashboards:activate", args=[first.pk])
    assert choose in expert.get(first.run.get_absolute_url()).text
    expert.post(choose)
    run_jobs()
    (newcomer,) = add_funds([{"policy": "The fund buys government bonds."}])
    train(Quick())
    run_jobs()
    assert (active_fit(asset), active_fit(asset).is_pinned) == (first, True)
    assert first.suggestions.filter(fund=newcomer).exists()

    unpin = reverse("dashboards:unpin", args=[asset.pk])
    for page in (reverse("dashboards:best"), reverse("dashboards:taxonomy", args=[asset.pk])):
        assert unpin in expert.get(page).text
    expert.post(unpin)
    run_jobs()
    assert active_fit(asset).run.pk > first.run.pk
    call_command("pin", first.run.pk, stdout=(printed := io.StringIO()))
    assert f"{first.run}, pinned" in printed.getvalue()
    assert api("expert").post(f"/api/runs/{first.run.pk}/unpin/").status_code == 204
    assert not active_fit(asset).is_pinned


def test_a_pinned_model_is_unsure_between_the_classes_of_an_undone_merge(suggested_funds):
    edit(ASSET, edits.Merge(("Bond", "Mixed"), "Bond"))
    run_jobs()
    call_command("pin", active_fit(get_taxonomy(ASSET)).run.pk, stdout=io.StringIO())
    run_jobs()
    merged = active_fit(get_taxonomy(ASSET)).suggestions.filter(category="bond", confidence__gt=0.9)
    sure = list(merged.values_list("pk", flat=True))
    undo_edit(ASSET)
    shown = Suggestion.objects.filter(pk__in=sure)
    assert len(shown) > 10
    for each in shown:
        assert {each.category, each.runners_up[0][0]} == {"bond", "mixed"}
        assert 0.45 < each.confidence <= 0.5


def test_a_pinned_model_scores_the_funds_of_a_job_that_failed_at_the_next_refresh(suggested_funds):
    fit = active_fit(get_taxonomy(ASSET))
    call_command("pin", fit.run.pk, stdout=io.StringIO())
    (newcomer,) = add_funds([{"policy": "The fund buys government bonds."}])
    run_jobs(skip=["runs.score", "review.rebuild"])
    Job.objects.filter(kind="runs.score", state=Job.State.QUEUED).update(state=Job.State.FAILED)
    assert not fit.suggestions.filter(fund=newcomer).exists()

    request_refresh()
    run_jobs(skip=["review.rebuild"])
    assert fit.suggestions.filter(fund=newcomer).exists()
    assert not Rollout.objects.exists()


@pytest.mark.parametrize(
    "change", [edits.Drop(("Equity",)), edits.Merge(("Bond", "Mixed"), "Bond")]
)
def test_the_filters_find_the_suggestion_that_is_shown(suggested_funds, change):
    edit(ASSET, change)
    asset = get_taxonomy(ASSET)
    rows = classifications_of(suggested_funds, [asset])
    shown = {pk: own[0].suggested for pk, own in rows.items() if own[0].suggested}

    def found(**given):
        query = urlencode({"taxonomy": asset.pk, **given})
        return set(funds_matching(query).values_list("pk", flat=True))

    for category in asset.rules.classes:
        assert found(suggested=category) == {pk for pk in shown if shown[pk].category == category}
    assert found(below=60) == {pk for pk in shown if shown[pk].confidence < 0.6}
    labels = {pk: rows[pk][0].reading.category for pk in shown}
    assert found(status="disputed") == {
        pk for pk in shown if labels[pk] not in (None, shown[pk].category)
    }
    ordered = FundFilter({"taxonomy": asset.pk, "sort": "confidence"}).qs
    sureness = [shown[fund.pk].confidence for fund in ordered]
    assert sureness == pytest.approx(sorted(each.confidence for each in shown.values()), abs=0.01)


def test_pruning_keeps_the_previous_model_and_every_runs_test_predictions(suggested_funds):
    scores = Fit.objects.get().scores["test"]
    for _ in range(3):
        correct(suggested_funds)
        run_jobs()
    assert [bool(run.weights_file) for run in Run.objects.all()] == [True, True, False, False]
    assert set(Run.objects.values_list("weights_file", flat=True)) - {""} <= set(stored_files())
    assert Suggestion.objects.count() == 300
    assert Fit.objects.last().held_out().within(Fold.TEST).scores().as_dict() == scores


def test_after_a_week_the_last_refit_of_a_day_stands_for_the_others(suggested_funds):
    for _ in range(5):
        correct(suggested_funds)
        run_jobs()
    runs = list(Run.objects.order_by("pk"))
    first_day, second_day = (timezone.now() - timedelta(days) for days in (9, 8))
    Run.objects.filter(pk__lte=runs[2].pk).update(finished_at=first_day)
    Run.objects.filter(pk__gt=runs[2].pk).update(finished_at=second_day)
    Run.objects.filter(pk=runs[0].pk).update(automatic=False)
    prune_models()
    assert list(Run.objects.order_by("pk")) == [runs[0], *runs[2:]]
    assert len(runs[2].fits.get().held_out().within(Fold.TEST))


def test_with_no_encoder_quick_trains_and_says_in_one_line_what_it_skipped(
    funds, settings, tmp_path, capsys, caplog
):
    settings.EMBEDDING_MODEL = str(tmp_path / "absent")
    edit(ASSET, edits.Add("Sukuk"))
    call_command("train", "--recipe=quick", f"--taxonomy={ASSET}")
    out, err = capsys.readouterr()
    assert "Active." in out
    assert err.count("encoder is not on this machine") == 1
    assert "could not be downloaded" not in err + caplog.text


def test_the_export_has_no_suggestion_from_a_model_that_learned_that_label(db):
    texts = {"Equity": "Buys shares of firms.", "Bond": "Buys bonds of states."}
    rows = [
        {"policy": f"{text} {n}", "asset": name} for name, text in texts.items() for n in range(6)
    ]
    add_funds([*rows, {"policy": "Buys shares."}])
    run_jobs(skip=["runs.definitions.suggest"])
    fit = active_fit(get_taxonomy("asset"))
    Fit.objects.filter(pk=fit.pk).update(held_out_file="")  # As after a recipe that holds none out.
    Suggestion.objects.all().delete()
    activate(fit=Fit.objects.get(pk=fit.pk), by=None)
    run_jobs(skip=["runs.definitions.suggest", "runs.refresh"])
    header, exported = export_table()
    suggested = [row[header.index("asset_suggested")] for row in exported]
    assert suggested == [""] * 12 + ["Equity"]
