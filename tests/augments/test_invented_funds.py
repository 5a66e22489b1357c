"""Samples of another class than their source: concept swap, and writing from a definition."""

import csv
import json

import numpy as np
import pytest
from django.core.management import call_command
from django.urls import reverse

from augment.methods import Method
from classifier.constants import Fold
from classifier.dataset import Texts
from classifier.encoders.examples import Examples, every_label
from classifier.recipes.quick import Quick
from classifier.recipes.sampled_classes import SampledClasses
from classifier.recipes.shared import Shared
from kiidweb.augments.models import AugmentBatch, SampleStatus
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import usable_samples
from kiidweb.augments.services.batches import start_batch, start_trial, switch_batch
from kiidweb.augments.services.decisions import decide_samples
from kiidweb.corpus.models import Document, Fund, ShareClass
from kiidweb.runs.definitions.services import classes_to_guess
from kiidweb.runs.models import Fit, Run
from kiidweb.runs.services.predictions import classify
from kiidweb.runs.services.runs import start_run
from kiidweb.runs.snapshots import Snapshot
from kiidweb.taxonomy.edits import Add, Merge, Rename
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import AllowSeveral, Split
from kiidweb.transfer.models import Import
from tests.builders import add_funds, edit, run_jobs, set_label, undo_edit
from tests.encoders.tiny import tiny_encoder
from tests.providers.servers import completion, data_of
from tests.transfer.steps import undo

ENGLISH = "The fund invests in the shares of {} companies. It holds {} of them for several years."
FRENCH = "Le fonds investit dans des actions de sociétés {}. Il en détient {} pendant des années."


def fund(number, policy, name, sector):
    return {
        "fund_id": f"F{number}",
        "name": f"House{number} {name} Fund",
        "company": f"House {number}",
        "policy": policy,
        "language": "fr" if policy.startswith("Le") else "en",
        "Sector": sector,
        "Asset": "Equity" if number % 2 else "Bond",
    }


@pytest.fixture
def sector(db):
    """Technology and health care have funds, and utilities have none."""
    kinds = [("technology", "Technology", ENGLISH), ("health care", "Health Care", ENGLISH)]
    kinds.append(("technologiques", "Technology", FRENCH))
    rows = []
    for number in range(24):
        words, name, policy = kinds[number % 3]
        rows.append(fund(number, policy.format(words, 20 + 7 * number), name, name))
    folds = [Fold.TRAIN] * 18 + [Fold.VALIDATION] * 3 + [Fold.TEST] * 3
    for added, fold in zip(add_funds(rows), folds, strict=True):
        Fund.objects.filter(pk=added.pk).update(fold=fold)
    edit("Sector", Add("Utilities", definition="Suppliers of power and heat."))
    return get_taxonomy("Sector")


def make(method=Method.SWAP):
    batch = start_batch(proposal=BatchRequest(get_taxonomy("Sector"), method, 5, 0), by=None)
    run_jobs(skip=["runs.refresh"])
    batch.refresh_from_db()
    return batch


def switch_on(batch, by):
    decide_samples(batch=batch, samples=batch.samples.all(), status=SampleStatus.APPROVED, by=by)
    switch_batch(batch=batch, on=True)


def classes_in_use():
    taxonomy = get_taxonomy("Sector")
    return {taxonomy.rules.name_of(sample.category) for sample in usable_samples(taxonomy)}


def test_the_command_makes_funds_for_a_class_that_has_none(sector, tmp_path):
    file = tmp_path / "samples.csv"
    call_command("augment", "--taxonomy=Sector", "--method=swap", f"--output={file}")
    rows = list(csv.DictReader(file.read_text().splitlines()))
    utilities = [row for row in rows if row["label"] == "Utilities"]
    assert len(utilities) == 12  # As many as the largest class has.
    assert all(int(row["source_ids"][1:]) < 18 for row in rows)
    for row in utilities:
        said = f"{row['name']} {row['text']}".lower()
        assert "technolog" not in said
        assert "health" not in said
        assert ("collectivités" if "le fonds" in said else "utilit") in row["name"].lower()
        assert not {"figure", "negation", "drift"} & set(row["flags"].split())


def test_a_model_learns_a_class_from_samples_alone_and_other_taxonomies_do_not(sector, user):
    switch_on(batch := make(), user("expert"))
    data = Snapshot.take([sector, get_taxonomy("Asset")]).dataset()
    examples = Examples.of(data, every_label(data, data.within(Fold.TRAIN)))
    sizes = {taxonomy: sum(sizes) for taxonomy, sizes in examples.sizes().items()}
    assert sizes == {sector.key: 18 + batch.samples.count(), get_taxonomy("Asset").key: 18}
    assert set(batch.samples.values_list("name", flat=True)) <= set(examples.texts.names)

    start_run(recipe=Quick(), taxonomies=[sector], by=None)
    run_jobs(skip=["runs.refresh"])
    learned = sector.fits.get(is_active=True).classes[sector.rules.find("Utilities")]
    assert (learned["funds"], learned["augments"]) == (0, 12)


def test_an_encoder_keeps_the_meaning_of_a_class_that_it_learned_from_samples(
    sector, user, signed_in, tmp_path
):
    switch_on(make(), user("expert"))
    policy = "The fund invests in the shares of utilities companies."
    [added] = add_funds([fund(40, policy, "Utilities", "")])
    # This encoder learns next to nothing, so only the meaning can point to utilities.
    recipe = Shared(encoder=tiny_encoder("bert", tmp_path), epochs=1)
    start_run(recipe=recipe, taxonomies=[sector], by=None)
    run_jobs(skip=["runs.refresh"])

    [suggested] = classify(Texts([added.name], [policy], ["en"]))[sector]
    assert (suggested.category.name, suggested.is_weak) == ("Utilities", True)
    assert suggested.confidence > 0.6
    page = signed_in("expert").get(added.get_absolute_url()).text
    assert "Utilities&nbsp;<small>from samples and its definition" in page
    # The run's scores are of what it serves, and no test fund is one of utilities.
    held_out = sector.fits.get(is_active=True).held_out(Fold.TEST)
    assert held_out.probabilities[:, held_out.classes.index(suggested.category.key)].max() < 0.2


@pytest.mark.parametrize(("recipe", "is_guessed"), [("shared", True), ("quick", False)])
def test_an_encoder_leaves_a_class_with_few_training_funds_to_its_meaning(
    sector, recipe, is_guessed
):
    key = sector.rules.find("Utilities")
    classes = {key: {"funds": 5, "train": 3, "suggested": False}}
    fit = Fit(taxonomy=sector, run=Run(recipe=recipe, options={}), trained=True, classes=classes)
    assert (key in classes_to_guess(fit)) == is_guessed


def test_the_linear_model_has_a_say_only_on_classes_that_were_learned_from_samples():
    encoded = {"t": np.array([[0.6, 0.2, 0.2]]), "other": np.array([[0.9, 0.1]])}
    linear = {"t": np.array([[0.01, 0.19, 0.8]]), "other": np.array([[0.1, 0.9]])}
    blended = SampledClasses({"t": [False, False, True]}).blend(encoded, linear)
    assert blended["t"][0] == pytest.approx([0.375, 0.125, 0.5])
    assert blended["other"][0] == pytest.approx([0.9, 0.1])


def test_a_class_that_is_learned_from_samples_is_not_called_left_out(sector, user):
    def note():
        start_run(recipe=Quick(), taxonomies=[sector], by=None)
        run_jobs(skip=["runs.refresh"])
        return sector.fits.first().note

    set_label(Fund.objects.filter(fold=Fold.TRAIN).first(), "Sector", "Utilities")
    assert note().endswith("fewer than 4 labelled funds: Utilities.")
    switch_on(make(), user("expert"))
    assert note() == ""


def test_a_sample_is_not_used_once_its_source_leaves_the_training_fold(sector, user):
    switch_on(batch := make(), user("expert"))
    sample = batch.samples.first()
    source = Fund.objects.get(pk=sample.fund_ids[0])
    set_label(source, "Sector", "Health Care")
    assert sample.pk in {each.id for each in usable_samples(sector)}
    Fund.objects.filter(pk=source.pk).update(fold=Fold.TEST)
    frozen = Snapshot.take([sector]).taxonomies[sector.key]
    assert frozen.augments
    assert sample.pk not in {augment["id"] for augment in frozen.augments}


def test_an_import_that_rewrites_a_source_stops_its_samples_until_it_is_undone(
    sector, user, tmp_path
):
    switch_on(batch := make(), user("expert"))
    before, sample = {each.id for each in usable_samples(sector)}, batch.samples.first()
    code = ShareClass.objects.get(fund=sample.fund_ids[0]).code
    (file := tmp_path / "new.csv").write_text(f"fund_id,policy\n{code},The fund now buys bonds.\n")
    call_command("import", file)
    assert sample.pk not in {each.id for each in usable_samples(sector)}
    undo({"import": Import.objects.get().pk})
    assert {each.id for each in usable_samples(sector)} == before


def test_samples_follow_their_class_through_a_rename_a_merge_a_split_and_undo(sector, user):
    switch_on(make(), user("expert"))
    edit("Sector", Rename("Utilities", "Power"))
    assert classes_in_use() == {"Power", "Health Care"}
    edit("Sector", Split("Power", ("Water", "Electricity")))
    assert classes_in_use() == {"Health Care"}
    undo_edit("Sector")
    edit("Sector", Merge(("Power", "Health Care"), "Defensive"))
    assert classes_in_use() == {"Defensive"}
    undo_edit("Sector")
    assert classes_in_use() == {"Power", "Health Care"}


def test_a_batchs_filter_map_and_counts_follow_edits_of_its_classes(sector, user, signed_in):
    switch_on(batch := make(), user("expert"))
    browser, address = signed_in("expert"), batch.get_absolute_url()
    assert "unused since" not in browser.get(address).text
    edit("Sector", Rename("Technology", "Tech"))
    edit("Sector", Merge(("Utilities", "Health Care"), "Defensive"))
    [_, (key, name)] = browser.get(address).context["form"].fields["category"].choices
    assert name == "Defensive"
    assert len(browser.get(address, {"category": key}).context["cards"]) == batch.samples.count()

    page = browser.get(reverse("augments:diagnostics", args=[batch.pk]))
    for chart in (page.context["sample_map"], page.context["centroid_map"]):
        assert sorted(t["name"] for t in chart.traces if t["showlegend"]) == ["Defensive", "Tech"]
    assert "Defensive (measured as Utilities)" in page.text

    undo_edit("Sector")
    edit("Sector", Split("Utilities", ("Water", "Electricity")))
    count = f'<dd><a href="{address}?status=unused">12<'
    assert f"unused since their class or source changed</dt>{count}" in browser.get(address).text
    unused = browser.get(address, {"status": "unused"}).context["cards"]
    assert [card.label for card in unused] == ["Utilities"] * 12


def test_a_taxonomy_with_several_classes_per_fund_takes_samples_too(sector, user):
    edit("Sector", AllowSeveral(True))
    switch_on(make(), user("expert"))
    start_run(recipe=Quick(), taxonomies=[get_taxonomy("Sector")], by=None)
    run_jobs(skip=["runs.refresh"])
    learned = sector.fits.get(is_active=True).classes[sector.rules.find("Utilities")]
    assert learned["augments"] == 12


def test_the_lab_lists_the_classes_that_may_gain_until_they_have_samples(sector, user, signed_in):
    browser = signed_in("expert")
    page = browser.get(reverse("augments:list")).text
    assert "Samples are likely to help these classes" in page
    assert "Utilities · no funds" in page
    assert "Technology · " not in page

    switch_on(batch := make(), user("expert"))
    start_trial(batch=batch, by=user("expert"))
    run_jobs(skip=["runs.refresh"])
    assert "No class is likely to gain" in browser.get(reverse("augments:list")).text
    assert batch.samples.first().name in browser.get(batch.get_absolute_url()).text
    assert "Utilities" in browser.get(reverse("augments:diagnostics", args=[batch.pk])).text
    assert "Too few funds to tell" in browser.get(reverse("augments:trial", args=[batch.pk])).text


def test_the_plan_names_the_classes_that_concept_swap_has_no_words_for(sector, signed_in):
    edit("Sector", Add("Zzyzx"))
    page = signed_in("expert").get(reverse("augments:plan", args=[sector.pk])).text
    assert "Concept swap has no words for these small classes: Zzyzx." in " ".join(page.split())


def test_the_plan_says_when_too_few_validation_funds_could_show_a_gain(sector, signed_in):
    browser, address = signed_in("expert"), reverse("augments:plan", args=[sector.pk])
    assert "in the classes that get samples, and you have 1." in browser.get(address).text
    more = [fund(n, ENGLISH.format("power", n), "Power", "Utilities") for n in range(30, 39)]
    Fund.objects.filter(pk__in=[added.pk for added in add_funds(more)]).update(fold=Fold.VALIDATION)
    assert "not be able to measure" not in browser.get(address).text


def invent(body):
    data, number = data_of(body), body["seed"]
    english = "The fund buys shares of {} firms that supply power and heat, and its size is {}."
    french = "Le fonds achète des actions de sociétés ({}) qui fournissent de la chaleur, soit {}."
    policy = (french if data["language"] == "fr" else english).format(data["class"]["name"], number)
    return completion(json.dumps({"name": f"New {data['class']['name']}", "policy": policy}))


def test_a_provider_writes_from_the_definition_in_the_teams_languages(sector, llm):
    llm.answer = invent
    batch = make(Method.DEFINITION)
    asked = [data_of(body) for body in llm.requests]
    utilities = [data for data in asked if data["class"]["name"] == "Utilities"]
    assert {data["class"]["definition"] for data in utilities} == {"Suppliers of power and heat."}
    assert {data["language"] for data in utilities} == {"en", "fr"}
    training = Document.objects.filter(fund__fold=Fold.TRAIN).values_list("text", flat=True)
    assert {data["example"] for data in asked} <= set(training)
    samples = batch.samples.filter(category=sector.rules.find("Utilities"))
    assert [sample.name for sample in samples] == ["New Utilities"] * 12
    assert not any("figure" in sample.flags for sample in samples)
    assert make(Method.DEFINITION).tokens == 0


def test_a_reply_in_the_wrong_language_or_with_no_name_is_discarded(sector, llm):
    german = "Der Fonds kauft Aktien von Unternehmen, die Haushalte mit Strom und Wärme versorgen."
    replies = [{"name": "Strom", "policy": german}, {"name": " ", "policy": german}]
    llm.script, llm.answer = [completion(json.dumps(reply)) for reply in replies], invent
    make(Method.DEFINITION)
    assert AugmentBatch.objects.get().faults == {"in another language": 1, "malformed": 1}
