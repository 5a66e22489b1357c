import csv
import json
from collections import Counter
from statistics import median_high

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from classifier.recipes.quick import Quick
from kiidweb.augments.models import AugmentBatch, SampleStatus
from kiidweb.augments.selectors.samples import undecided_and_unflagged, usable_samples
from kiidweb.augments.services.batches import delete_batch, switch_batch
from kiidweb.augments.services.decisions import decide_sample, decide_samples, undo_decision
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Document, Fund, ShareClass
from kiidweb.jobs.models import Job
from kiidweb.runs.services.activation import unpin
from kiidweb.runs.services.runs import start_run
from kiidweb.taxonomy import edits
from tests.builders import demo_rows, edit, run_jobs, set_label


def approve_all(batch, by):
    decide_samples(batch=batch, samples=batch.samples.all(), status=SampleStatus.APPROVED, by=by)


def in_use(taxonomy):
    return {sample.id for sample in usable_samples(taxonomy)}


def test_the_command_fills_rare_classes_to_the_median_from_the_training_fold(funds, tmp_path):
    training = set(ShareClass.objects.filter(fund__fold="train").values_list("code", flat=True))
    regions = {r["fund_id"]: r["Region"] for r in demo_rows() if r["fund_id"] in training}
    sizes = Counter(filter(None, regions.values()))
    target = median_high(sizes.values())

    files = [tmp_path / "first.csv", tmp_path / "again.csv"]
    for file in files:
        call_command("augment", "--taxonomy=region", "--method=aeda+eda", f"--output={file}")
    rows = list(csv.DictReader(files[0].read_text().splitlines()))
    assert list(rows[0]) == ["source_ids", "label", "text", "similarity", "flags", "name"]
    made = Counter(row["label"] for row in rows)
    assert made == {label: target - size for label, size in sizes.items() if size < target}
    assert all(regions[row["source_ids"]] == row["label"] for row in rows)
    assert all(0.7 < float(row["similarity"]) <= 1 for row in rows)
    assert files[0].read_text() == files[1].read_text()


def test_a_dry_run_shows_the_cost_and_a_provider_stays_off_until_it_is_set_up(funds, capsys):
    call_command("augment", "--taxonomy=Region", "--method=gpt1", "--dry-run", "--json")
    plan = json.loads(capsys.readouterr().out)
    assert plan["calls"] == sum(row["paraphrased"] for row in plan["classes"]) > 0
    with pytest.raises(CommandError, match="An admin can set one up"):
        call_command("augment", "--taxonomy=Region", "--method=gpt1")
    assert not AugmentBatch.objects.exists()


def test_a_sample_trains_only_when_approved_and_switched_on(batch, region, user):
    with pytest.raises(Refused, match="Approve some first"):
        switch_batch(batch=batch, on=True)
    chosen = undecided_and_unflagged(batch.samples.all())
    decide_samples(batch=batch, samples=chosen, status=SampleStatus.APPROVED, by=user("expert"))
    assert not in_use(region)
    Job.objects.all().delete()
    switch_batch(batch=batch, on=True)
    assert in_use(region) == {sample.pk for sample in batch.samples.all() if not sample.flags}
    assert Job.objects.get().kind == "runs.refresh"
    with pytest.raises(Refused, match="Switch it off first"):
        delete_batch(batch=batch)


def test_a_pinned_model_has_no_samples_in_use(batch, region, user, signed_in):
    def region_row():
        rows = signed_in("expert").get(reverse("augments:list")).context["rows"]
        return next((row.in_use, row.switched_on) for row in rows if row.taxonomy == region)

    start_run(recipe=Quick(), taxonomies=[region], by=None)
    run_jobs(skip=["runs.refresh"])
    region.fits.filter(is_active=True).update(is_pinned=True)
    approve_all(batch, user("expert"))
    switch_batch(batch=batch, on=True)
    assert region_row() == (0, batch.samples.count())

    unpin(taxonomy=region)
    start_run(recipe=Quick(), taxonomies=[region], by=None)
    run_jobs(skip=["runs.refresh"])
    assert region_row() == (batch.samples.count(), batch.samples.count())


def test_a_sample_stops_being_used_when_its_source_changes(batch, region, user, signed_in):
    approve_all(batch, user("expert"))
    switch_batch(batch=batch, on=True)
    source_of = {sample.pk: sample.fund_ids[0] for sample in batch.samples.all()}
    relabelled, rewritten, moved, archived, deleted = sorted(set(source_of.values()))[:5]

    set_label(Fund.objects.get(pk=relabelled), "Region", "Global")
    new = Document.objects.create(fund_id=rewritten, version=2, text="A new policy.")
    Fund.objects.filter(pk=rewritten).update(policy=new)
    Fund.objects.filter(pk=moved).update(fold="validation")
    Fund.objects.filter(pk=archived).update(state=Fund.State.ARCHIVED)
    Fund.objects.filter(pk=deleted).delete()

    gone = {relabelled, rewritten, moved, archived, deleted}
    assert in_use(region) == {pk for pk, fund in source_of.items() if fund not in gone} != set()
    for pk in source_of.keys() - in_use(region):
        page = signed_in("expert").get(reverse("augments:sample", args=[pk]))
        assert "Not used in training" in page.text


def test_samples_follow_a_merge_and_leave_with_a_drop(batch, region, user):
    approve_all(batch, user("expert"))
    switch_batch(batch=batch, on=True)
    before = in_use(region)
    edit(region, edits.Merge(("Asia-Pacific", "Emerging markets"), "Elsewhere"))
    region.refresh_from_db()
    assert in_use(region) == before
    names = {region.rules.name_of(s.category) for s in usable_samples(region)}
    assert names == {"Elsewhere"}
    edit(region, edits.Drop(("Elsewhere",)))
    region.refresh_from_db()
    assert not in_use(region)


def test_undo_goes_back_step_by_step_and_spares_what_others_decided(batch, user):
    ann, ben = user("expert", "ann"), user("expert", "ben")
    first, second, third = batch.samples.all()[:3]
    decide_sample(sample=first, status=SampleStatus.REJECTED, seen_revision=0, by=ann)
    approve_all(batch, ann)
    with pytest.raises(Stale, match="now “approved”"):
        decide_sample(sample=second, status=SampleStatus.REJECTED, seen_revision=0, by=ben)
    seen = second.revision
    decide_sample(sample=second, status=SampleStatus.REJECTED, seen_revision=seen, by=ben)

    def statuses():
        return [sample.status for sample in batch.samples.filter(pk__lte=third.pk)]

    undo_decision(batch=batch, by=ann)
    assert statuses() == ["rejected", "rejected", "pending"]
    undo_decision(batch=batch, by=ann)
    assert statuses() == ["pending", "rejected", "pending"]
    with pytest.raises(Refused, match="no decision to undo"):
        undo_decision(batch=batch, by=ann)


def test_an_edit_is_measured_again_and_can_be_undone(batch, region, api):
    edit(region, edits.SetKeyword("Wall Street", "North America"))
    client, sample = api("expert"), batch.samples.first()
    url, text = f"/api/augments/samples/{sample.pk}/", "Puts 99% on Wall Street."
    change = {"status": "approved", "seen_revision": 0, "text": text}
    assert client.post(f"{url}decide/", change).data["similarity"] is None
    assert client.post(f"{url}decide/", change).status_code == 409
    run_jobs(skip=["runs.refresh"])
    assert client.get(url).data["flags"].keys() >= {"drift", "figure", "guardrail"}

    assert client.post(f"/api/augments/batches/{batch.pk}/undo/").data == {"changed": 1}
    restored = client.get(url).data
    assert (restored["text"], restored["status"]) == (sample.text, "pending")


def test_a_sample_stays_text_on_its_page(batch, user, signed_in):
    sample, text = batch.samples.first(), "</textarea><b>bold</b>"
    decide_sample(
        sample=sample, status=SampleStatus.APPROVED, text=text, seen_revision=0, by=user("expert")
    )
    page = signed_in("expert").get(batch.get_absolute_url())
    assert "&lt;b&gt;bold" in page.text
    assert "<b>" not in page.text


def test_approving_all_keeps_to_the_filter(batch, signed_in):
    chosen = batch.samples.filter(flagged=False).first().category
    address = f"/augments/{batch.pk}/approve/?category={chosen}"
    client = signed_in("expert")
    assert address in client.get(batch.get_absolute_url(), {"category": chosen}).text
    client.post(address)
    assert {sample.category for sample in batch.samples.filter(status="approved")} == {chosen}
    assert batch.samples.filter(status="pending", flagged=False).exists()
