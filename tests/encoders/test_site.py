"""Training by page, command and API, on the demo's funds."""

import json
import re
from collections import Counter
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from classifier.constants import Fold
from classifier.dataset import Texts
from classifier.evidence import ClassClaim
from classifier.held_out import HeldOut
from kiidweb.core.formats import how_sure
from kiidweb.core.storage import fetch_folder
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import wait_for
from kiidweb.runs.models import Fit, Run, Suggestion
from kiidweb.runs.selectors.evidence import quotes
from kiidweb.runs.selectors.unseen import linear_held_out_file
from kiidweb.runs.services.posted_texts import classify_posted
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import FUND_COLUMNS, add_funds, demo_rows, run_jobs, set_label
from tests.encoders.tiny import SPECIAL, tiny_encoder


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    counts = Counter(re.findall(r"\w+", " ".join(row["policy"] for row in demo_rows())))
    words = [*SPECIAL.values(), *(word for word, _ in counts.most_common(500))]
    return tiny_encoder("bert", tmp_path_factory.mktemp("demo-encoder"), words)


@pytest.fixture
def funds(db):
    kept = (*FUND_COLUMNS, "Asset class", "Region")
    return add_funds([{c: row[c] for c in row if c in kept} for row in demo_rows()])


def train(*arguments):
    call_command("train", *arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


def test_an_expert_trains_in_the_browser_and_sees_the_suggestions(funds, encoder, page_as):
    page = page_as("expert")
    page.goto("/train/")
    page.get_by_text("Settings").click()
    expect(page.get_by_label("Long encoder")).to_be_hidden()
    page.get_by_label("Encoder", exact=True).fill(encoder)
    page.get_by_label("Epochs").fill("2")
    page.get_by_label("Region").uncheck()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("Timing a few steps")).to_be_visible()
    run_jobs(skip=["runs.refresh"])
    expect(page.get_by_text(re.compile(r"About \d+ s"))).to_be_visible()

    page.get_by_role("button", name="Start training").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Waiting to start")).to_be_visible()
    run_jobs(skip=["runs.refresh"])
    fit = Fit.objects.get(is_active=True)
    expect(page).to_have_url(re.compile(f"(?<!train){fit.run.get_absolute_url()}$"))
    assert (fit.run.recipe, fit.taxonomy.name) == ("best", "Asset class")

    suggestion = fit.suggestions.filter(fund__labels=None, from_definition=False).first()
    page.goto(reverse("funds:fund", args=[suggestion.fund_id]))
    row = page.get_by_role("row").filter(has_text="Asset class").first
    expect(row).to_contain_text(how_sure(suggestion.confidence))


def test_the_loss_curve_grows_while_a_run_can_still_be_cancelled(
    funds, encoder, page_as, api, worker
):
    body = {"recipe": "shared", "options": {"encoder": encoder, "epochs": 1000}}
    run = api("expert").post("/api/runs/", body).json()
    page = page_as("expert")
    page.goto(reverse("runs:live", args=[run["id"]]))
    try:
        expect(page.locator("#loss .scatterlayer .trace").first).to_be_attached()
    finally:
        page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    assert not Fit.objects.filter(run=run["id"])


def test_a_click_on_cancel_counts_though_the_progress_moves_during_it(funds, page_as, api):
    run = api("expert").post("/api/runs/", {"recipe": "quick"}).json()
    page = page_as("expert")
    page.goto(reverse("runs:live", args=[run["id"]]))
    page.get_by_role("button", name="Cancel").hover()
    page.mouse.down()
    page.get_by_text("Waiting to start").element_handle().wait_for_element_state("hidden")
    page.mouse.up()
    expect(page.get_by_text("Cancelled")).to_be_visible()


def test_with_best_active_corrections_refit_the_linear_part_alone(funds, encoder):
    result = json.loads(train("--encoder", encoder, "--epochs", "2", "--json"))
    assert set(result["taxonomies"]) == {"Asset class", "Region"}
    figures = result["taxonomies"]["Asset class"]
    assert set(figures) == {"macro_f1", "soft_macro_f1", "accuracy"}
    assert figures["accuracy"] > 0.6

    unlabelled = next(fund for fund in funds if not fund.labels.exists())
    set_label(unlabelled, "Asset class", get_taxonomy("Asset class").rules.classes[0].name)
    (newcomer,) = add_funds([{"policy": "The fund buys government bonds."}])
    run_jobs()
    active = Fit.objects.get(is_active=True, taxonomy__name="Asset class")
    assert (active.run.recipe, active.run.origin_id) == ("best", result["run"])
    assert "curves" not in active.run.details
    assert Suggestion.objects.filter(fund=newcomer, fit__is_active=True).count() == 2


def test_an_encoder_alone_quotes_evidence_and_never_vouches_for_a_label_it_learned(funds, encoder):
    train("--recipe", "shared", "--encoder", encoder, "--epochs", "2", "--taxonomy", "Region")
    fit, policy = Fit.objects.get(is_active=True), demo_rows()[0]["policy"]
    found = classify_posted(name="", policy=policy)["taxonomies"]["Region"]
    # This tiny encoder is often wrong, and no sentence states a wrong class.
    assert bool(found["evidence"]) == (found["suggested"] == "Europe")
    claim = ClassClaim(0, fit, fit.taxonomy.rules.resolve("europe"))
    assert quotes(Texts([""], [policy], ["en"]), [claim])[claim].spans

    linear = HeldOut.load(
        fetch_folder(fit.run.weights_file) / linear_held_out_file(fit.taxonomy_id)
    )
    learned = linear.within(Fold.TRAIN)
    shown = dict(fit.suggestions.values_list("fund", "confidence"))
    assert [shown[pk] for pk in learned.ids] == pytest.approx(learned.confidence, abs=1e-4)


def test_the_command_prints_a_table_for_people(funds):
    lines = train("--recipe", "quick", "--taxonomy", "asset class").splitlines()
    assert re.match(r"Asset class( +[01]\.\d{3}){3} +Active", lines[2])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--recipe", "fastest"], "The recipes are: best, quick"),
        (["--taxonomy", "colour"], "no taxonomy “colour”"),
        (["--epochs", "many"], "epochs: Input should be a valid integer"),
        (["--recipe", "quick", "--sweep"], "quick has no setting 'sweep'"),
        ([], "nothing to train on yet"),
    ],
)
def test_the_command_says_what_is_wrong(db, arguments, reason):
    with pytest.raises(CommandError, match=reason):
        train(*arguments)
    assert not Run.objects.exists()


def test_the_page_says_what_is_wrong_and_keeps_what_was_typed(funds, signed_in, tmp_path):
    client = signed_in("expert")
    form = {
        "recipe": "shared",
        "taxonomies": get_taxonomy("Asset class").pk,
        "encoder": f"{tmp_path}/x",
    }
    page = client.post("/train/", {**form, "epochs": 0}).text
    assert "epochs: Input should be greater than or equal to 1" in page
    assert form["encoder"] in page

    estimate = client.post("/train/", form).url
    with pytest.raises(AssertionError):
        run_jobs(skip=["runs.refresh"])
    assert "copy FOLDER to this machine" in client.get(estimate).text


def test_the_api_estimates_trains_and_activates(funds, encoder, api):
    client = api("expert")
    run_jobs()
    body = {
        "recipe": "shared",
        "taxonomies": ["Asset class"],
        "options": {"encoder": encoder, "epochs": 1},
    }
    assert api("analyst").post("/api/runs/", body).status_code == 403
    assert client.post("/api/runs/", {**body, "options": {"epochs": -1}}).status_code == 400
    estimate, started = client.post("/api/runs/estimate/", body), client.post("/api/runs/", body)
    assert (estimate.status_code, started.status_code) == (202, 202)
    run_jobs()
    assert client.get(estimate["Location"]).json()["result"]["seconds"] > 0

    run = api("manager").get(started["Location"]).json()
    (fit,) = run["fits"]
    assert (run["job"]["state"], run["details"]["texts_cut"]) == ("done", 0)
    assert not fit["is_active"], "One epoch of a random encoder is worse than the linear model."
    assert client.post(f"{started['Location']}activate/", {}).status_code == 202
    run_jobs()
    assert client.get(started["Location"]).json()["fits"][0]["is_active"]
    assert [r["id"] for r in client.get("/api/runs/?recipe=shared").json()["results"]] == [
        run["id"]
    ]


def test_a_posted_text_is_classified(funds, api, worker):
    train("--recipe", "quick")
    text = {"name": "Euro Bond Fund", "policy": "The fund invests in euro government bonds."}
    response = api("manager").post("/api/classify/", text)
    answer = response.json()
    if response.status_code == 202:
        answer = wait_for(Job.objects.get(pk=answer["id"]), 120).result
    assert (answer["language"], answer["taxonomies"]["Asset class"]["suggested"]) == ("en", "Bond")
    assert api("manager").post("/api/classify/", {"policy": " "}).status_code == 400
