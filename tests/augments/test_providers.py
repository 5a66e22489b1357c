import json

import pytest
from django.core import serializers
from django.core.files.storage import default_storage
from django.urls import reverse

from kiidweb.augments.models import Batch, Providers
from kiidweb.corpus.models import Fund
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from tests.augment.servers import TOKENS_PER_CALL, completion, failure
from tests.builders import run_jobs

KEY = "sk-not-for-any-page"
BATCHES = "/api/augments/batches/"


def order(client, **options):
    """Order a batch, and run its job whatever the end."""
    made = client.post(BATCHES, {"taxonomy": "Region", "method": "gpt1", "budget": 1, **options})
    execute(claim(made.data["job"]))
    return Batch.objects.get(pk=made.data["id"])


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


def test_a_stopped_batch_can_finish_with_what_was_paid_for(funds, llm, api, signed_in):
    batch = order(api("expert"), token_cap=1000)
    paid, browser = len(llm.requests), signed_in("expert")
    assert "Finish with the replies paid for" in browser.get(batch.get_absolute_url()).text
    browser.post(reverse("augments:resume", args=[batch.pk]))
    run_jobs(skip=["runs.refresh"])
    assert batch.samples.filter(method="gpt1").count() == len(llm.requests) == paid


def test_a_method_that_gave_no_paraphrase_has_no_drift(funds, llm, api):
    llm.answer = lambda body: completion(json.loads(body["messages"][1]["content"])["policy"])
    batch = order(api("expert"))
    assert batch.faults == {"echo of its source": len(llm.requests)}
    assert batch.diagnostics["comparison"]["drift"] is None


def test_the_key_reaches_the_provider_and_nothing_else(
    funds, llm, api, signed_in, monkeypatch, caplog
):
    monkeypatch.setenv("KIIDWEB_LLM_KEY", f"{KEY}\n")
    caplog.set_level("INFO")
    llm.script = [completion("A policy."), *[failure(401, message=f"Bad key {KEY}")] * 9]
    batch = order(api("expert"))
    assert set(llm.keys) == {f"Bearer {KEY}"}
    pages = (batch.get_absolute_url(), reverse("augments:providers"))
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
    ("role", "url", "saved"),
    [
        ("admin", "http://127.0.0.1:8001/v1/", True),
        ("expert", "http://127.0.0.1:8001/v1", False),
        ("admin", "127.0.0.1:8001", False),
        ("admin", "http://me:secret@127.0.0.1:8001/v1", False),
    ],
)
def test_only_an_admin_sets_a_provider_and_never_with_a_secret(signed_in, role, url, saved):
    numbers = {"timeout": 60, "concurrency": 2, "token_cap": 1000}
    form = {"llm_enabled": "on", "llm_url": url, "llm_model": "small", **numbers}
    signed_in(role).post(reverse("augments:providers"), form)
    assert Providers.load().llm_enabled == saved
