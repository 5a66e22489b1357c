import json
import re

import pytest
from django.core import serializers
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from kiidweb.augments.models import AugmentBatch
from kiidweb.corpus.models import Fund
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import cancel
from kiidweb.providers.models import Providers
from kiidweb.taxonomy.edits import Rename
from tests.builders import edit, run_jobs, set_label
from tests.providers.servers import TOKENS_PER_CALL, answer_well, completion, failure

KEY = "sk-not-for-any-page"
BATCHES = "/api/augments/batches/"


def order(client, **options):
    """Order a batch, and run its job whatever the end."""
    made = client.post(BATCHES, {"taxonomy": "Region", "method": "gpt1", "budget": 1, **options})
    execute(claim(made.data["job"]))
    return AugmentBatch.objects.get(pk=made.data["id"])


def test_only_training_policies_and_class_names_leave_the_machine(funds, llm, api):
    client = api("expert")
    plan = client.post(f"{BATCHES}plan/", {"taxonomy": "Region", "method": "gpt2", "budget": 1})
    assert not llm.requests
    batch = order(client, method="gpt2")
    sent = [json.loads(request["messages"][1]["content"]) for request in llm.requests]
    assert all(data.keys() == {"class", "policies"} for data in sent)
    policies = {policy for data in sent for policy in data["policies"]}
    assert policies <= {fund.policy.text for fund in Fund.objects.filter(fold="train")}
    assert (batch.calls, len(policies)) == (plan.data["calls"], plan.data["policies_sent"])
    assert {len(sample.sources) for sample in batch.samples.filter(method="gpt2")} == {4}


def test_approving_the_noise_leaves_paraphrases_undecided(funds, llm, api):
    llm.script = [completion(None, refusal="No.")]
    batch = order(client := api("expert"))
    assert batch.faults == {"refused": 1}
    client.post(f"{BATCHES}{batch.pk}/approve-unflagged/", {"noised_only": True})
    assert {sample.status for sample in batch.samples.filter(method="gpt1")} == {"pending"}
    assert batch.samples.filter(status="approved").exists()


def test_a_batch_stops_at_its_cap_and_resumes_without_paying_again(funds, llm, api):
    batch = order(client := api("expert"), token_cap=1000)
    assert "cap of 1,000 tokens" in batch.job.error
    assert 0 < batch.tokens == TOKENS_PER_CALL * len(llm.requests) <= 1000
    assert client.get("/api/augments/samples/").data["count"] == 0

    resume = f"{BATCHES}{batch.pk}/resume/"
    assert "An admin can raise" in client.post(resume, {"token_cap": 10**8}).json()["detail"]
    assert client.post(resume, {"token_cap": 50_000}).status_code == 202
    run_jobs(skip=["runs.refresh"])
    batch.refresh_from_db()
    assert batch.samples.count() == batch.planned
    assert batch.calls == len(llm.requests) == batch.samples.filter(method="gpt1").count()
    assert order(client).tokens == 0


def test_the_page_resumes_a_batch_with_that_many_more_tokens(funds, llm, api, signed_in):
    batch = order(api("expert"), token_cap=1000)
    spent = batch.tokens
    signed_in("expert").post(reverse("augments:resume", args=[batch.pk]), {"token_cap": 500})
    batch.refresh_from_db()
    assert batch.token_cap == spent + 500 > 500


def test_resume_suggests_no_amount_and_shows_the_cap_that_was_chosen(funds, llm, api, signed_in):
    batch = order(api("expert"), token_cap=1000)
    page = signed_in("expert").get(batch.get_absolute_url()).text
    [field] = re.findall(r'<input id="token-cap"[^>]*>', page)
    assert "required" in field
    assert "value=" not in field
    assert "of the 1,000 tokens that it was allowed" in page


def test_a_stopped_batch_can_finish_with_what_was_paid_for(funds, llm, api, signed_in):
    batch = order(api("expert"), token_cap=1000)
    paid, browser = len(llm.requests), signed_in("expert")
    assert "Finish with the replies paid for" in browser.get(batch.get_absolute_url()).text
    browser.post(reverse("augments:resume", args=[batch.pk]))
    run_jobs(skip=["runs.refresh"])
    assert batch.samples.filter(method="gpt1").count() == len(llm.requests) == paid
    page = browser.get(batch.get_absolute_url()).text
    assert f"{len(batch.plan['orders']) - paid} requests were not sent, because" in page
    assert "could not be used" not in page


def test_a_batch_whose_calls_were_all_refused_says_so_and_is_not_ready(funds, llm, api):
    llm.answer = lambda body: failure(400, "content_filter")
    batch = order(client := api("expert"))
    assert "in a row could not be used: refused" in batch.job.error
    execute(claim(client.post(f"{BATCHES}{batch.pk}/resume/").data["id"]))
    batch.refresh_from_db()
    assert "No reply could be used" in batch.job.error
    assert not batch.ready


def change_labels_and_names(batch):
    """Two more funds in the rarest class, which is then renamed."""
    key = next(iter(batch.plan["paraphrased"]))
    sources = {pk for order in batch.plan["orders"] for pk, _ in order["sources"]}
    name = batch.taxonomy.rules.name_of(key)
    for fund in Fund.objects.filter(fold="train").exclude(pk__in=sources).order_by("pk")[:2]:
        set_label(fund, "Region", name)
    edit("Region", Rename(name, "Elsewhere"))


def test_resuming_keeps_the_plan_and_the_cap_after_new_labels_and_a_rename(
    funds, llm, api, signed_in
):
    batch = order(client := api("expert"), token_cap=1000)
    assert batch.token_cap == 1000
    assert "tokens to spend from now on" in signed_in("expert").get(batch.get_absolute_url()).text
    change_labels_and_names(batch)
    client.post(f"{BATCHES}{batch.pk}/resume/", {"token_cap": 50_000})
    run_jobs(skip=["runs.refresh"])
    assert len(llm.requests) == len(batch.plan["orders"])
    assert batch.samples.count() == batch.planned


def test_the_command_run_again_pays_only_for_the_rest(funds, llm):
    command = ("augment", "--taxonomy=Region", "--method=gpt1", "--budget=1")
    with pytest.raises(CommandError, match="cap of 1,000"):
        call_command(*command, "--token-cap=1000")
    change_labels_and_names(stopped := AugmentBatch.objects.get())
    call_command(*command, "--token-cap=50000")
    assert len(llm.requests) == len(stopped.plan["orders"])


def test_the_command_run_again_keeps_to_the_cap_that_it_began_with(funds, llm, capsys):
    command = ("augment", "--taxonomy=Region", "--method=gpt1", "--budget=1")
    for cap in (["--token-cap=1000"], [], []):
        with pytest.raises(CommandError, match="could exceed the cap"):
            call_command(*command, *cap)
    assert 0 < sum(batch.tokens for batch in AugmentBatch.objects.all()) <= 1000
    assert "To allow more, add --token-cap." in capsys.readouterr().err


def test_no_request_goes_out_after_cancel(funds, llm, api):
    made = api("expert").post(BATCHES, {"taxonomy": "Region", "method": "gpt1"})
    Providers.objects.update(concurrency=1)

    def answer(body):
        cancel(job=Job.objects.get(pk=made.data["job"]))
        connection.close()
        return answer_well(body)

    llm.answer = answer
    execute(claim(made.data["job"]))
    assert Job.objects.get(pk=made.data["job"]).state == "cancelled"
    assert len(llm.requests) == 1


def test_the_key_reaches_the_provider_and_nothing_else(
    funds, llm, api, signed_in, monkeypatch, caplog
):
    monkeypatch.setenv("KIIDWEB_LLM_KEY", f"{KEY}\n")
    caplog.set_level("INFO")
    llm.script = [completion("A policy."), *[failure(401, message=f"Bad key {KEY}")] * 9]
    batch = order(api("expert"))
    assert set(llm.keys) == {f"Bearer {KEY}"}
    pages = (batch.get_absolute_url(), reverse("providers:settings"))
    seen = [signed_in("admin").get(url).text for url in pages]
    assert "refused the key" in seen[0]
    seen.append(serializers.serialize("json", [batch, Providers.load(), *Job.objects.all()]))
    for name in default_storage.listdir("replies")[1]:
        with default_storage.open(f"replies/{name}") as file:
            seen.append(file.read().decode())
    assert KEY not in "".join([*seen, caplog.text])


def test_back_translation_prefers_deepl_once_it_is_set_up(funds, llm, api, monkeypatch):
    Providers.objects.update(deepl_enabled=True, deepl_url=llm.url)
    monkeypatch.delenv("KIIDWEB_DEEPL_KEY", raising=False)
    assert "Set KIIDWEB_DEEPL_KEY" in order(api("expert"), method="backtranslation").job.error
    monkeypatch.setenv("KIIDWEB_DEEPL_KEY", KEY)
    assert order(api("expert"), method="backtranslation").ready
    assert set(llm.keys) == {f"DeepL-Auth-Key {KEY}"}


def test_nothing_is_sent_once_an_admin_switches_the_provider_off(funds, llm, api):
    made = api("expert").post(BATCHES, {"taxonomy": "Region", "method": "gpt1"})
    Providers.objects.update(llm_enabled=False)
    execute(claim(made.data["job"]))
    assert "is off" in Job.objects.get(pk=made.data["job"]).error
    assert not llm.requests


def test_the_plan_says_what_will_leave_the_machine(region, llm, signed_in):
    page = signed_in("expert").get(reverse("augments:plan", args=[region.pk]), {"method": "gpt1"})
    assert "This sends the whole policy text" in page.text
    assert f"small at {llm.url}" in page.text


@pytest.mark.parametrize(
    ("change", "said"),
    [({"llm_enabled": False}, "is off"), ({"llm_model": "new"}, "has changed")],
)
def test_a_running_batch_sends_nothing_once_an_admin_changes_the_provider(
    funds, llm, api, change, said
):
    def answer_and_change(body):
        if len(llm.requests) == 2:
            Providers.objects.update(**change)
            connection.close()
        return answer_well(body)

    Providers.objects.update(concurrency=1)
    llm.answer = answer_and_change
    batch = order(api("expert"))
    assert (len(llm.requests), batch.calls, said in batch.job.error) == (2, 2, True)


def test_a_batch_goes_only_to_the_provider_in_the_plan_that_was_seen(region, llm, api, signed_in):
    browser, address = signed_in("expert"), reverse("augments:plan", args=[region.pk])
    asked = {"method": "gpt1", "budget": 1, "seed": 0, "seen_destination": f"small at {llm.url}"}
    assert f'value="small at {llm.url}"' in browser.get(address, {"method": "gpt1"}).text
    Providers.objects.update(llm_model="other")
    assert browser.post(address, asked).status_code == 409
    assert api("expert").post(BATCHES, asked | {"taxonomy": "Region"}).status_code == 409
    assert not AugmentBatch.objects.exists()
