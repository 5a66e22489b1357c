"""Switching a language model on and off for a taxonomy, and asking it."""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import cancel, enqueue
from kiidweb.providers.connections import REPLIES, check_destination, language_model
from kiidweb.providers.faults import Fault
from kiidweb.providers.meter import Meter
from kiidweb.providers.runner import run_calls
from kiidweb.providers.services import check_token_cap
from kiidweb.runs.sources.models import SourceAnswer, SourceKind, SuggestionSource
from kiidweb.runs.sources.selectors import live_sources
from kiidweb.sources.questions import read_answer
from kiidweb.sources.selectors.asking import AskingPlan, FundPrompt, PromptWriter

FUNDS_PER_JOB = 2000
"""The funds are split over several jobs, so that training runs can start in between."""
WORTH_ASKING_AGAIN = (Fault.TIMED_OUT, Fault.CUT_OFF, Fault.PROMPT_CUT, Fault.REJECTED)


@transaction.atomic
def switch_on(
    *, plan: AskingPlan, seen_destination: str, token_cap: int, by: User | None
) -> SuggestionSource:
    """Switch on the language model, and allow it `token_cap` more tokens for now and for new funds.

    Each model is a separate source, with its own accuracy record.
    """
    if plan.obstacle:
        raise Refused(plan.obstacle)
    check_destination(seen_destination, plan.destination)
    check_token_cap(token_cap)
    models = plan.taxonomy.sources.filter(kind=SourceKind.LANGUAGE_MODEL)
    for other in models.exclude(destination=plan.destination):
        switch_off(source=other)
    source, _ = models.select_for_update().get_or_create(
        taxonomy=plan.taxonomy, kind=SourceKind.LANGUAGE_MODEL, name=plan.providers.llm_model
    )
    if source.job and source.job.state == Job.State.RUNNING:
        raise Refused(
            "The language model is being asked now. Wait until that job ends, or switch the model "
            "off first."
        )
    source.answers.filter(fault__in=WORTH_ASKING_AGAIN).delete()
    source.is_on, source.halted, source.destination = True, "", plan.destination
    source.scope, source.trial_funds = plan.scope, plan.trial_funds
    source.token_cap, source.by, source.changed_at = source.tokens + token_cap, by, timezone.now()
    source.save()
    _request(source, by)
    return source


@transaction.atomic
def switch_off(*, source: SuggestionSource) -> None:
    """Stop sending funds to the language model. Its answers so far are kept."""
    source.is_on, source.halted = False, ""
    source.save(update_fields=["is_on", "halted"])
    for job in Job.objects.filter(key=_job_key(source), state__in=Job.UNFINISHED):
        cancel(job=job)


def ask_about_new_funds() -> None:
    """Start a job for each language model that is on, unless it was stopped and needs an expert."""
    for source in live_sources().filter(is_on=True):
        if not source.is_stopped:
            _request(source, by=None)


def ask(*, source: SuggestionSource, report: Callable[[float, str], None]) -> int:
    """Ask about the funds in scope that were not asked yet. Return how many were answered."""
    plan = AskingPlan(source.taxonomy, source.scope, source.trial_funds)
    meter = Meter(REPLIES, cap=source.token_cap, tokens=source.tokens, calls=source.calls)
    row, ids, done = SuggestionSource.objects.filter(pk=source.pk), plan.fund_ids[:FUNDS_PER_JOB], 0

    def save_spending() -> None:
        row.exclude(tokens=meter.tokens, calls=meter.calls).update(
            tokens=meter.tokens, calls=meter.calls
        )

    def watch(_: float) -> None:
        report(done / len(ids), f"Asked about {done:,} of {len(ids):,} funds")
        save_spending()

    def store(asked: FundPrompt, *, category: str = "", quote: str = "", fault: str = "") -> None:
        nonlocal done
        said = {"category": category, "quote": quote, "fault": fault, "at": timezone.now()}
        with transaction.atomic():
            if row.exists() and Document.objects.filter(pk=asked.document_id).exists():
                SourceAnswer.objects.update_or_create(
                    said | {"document_id": asked.document_id}, source=source, fund_id=asked.fund_id
                )
        done += 1

    def take(asked: FundPrompt, reply: str) -> None:
        answer = read_answer(reply, source.taxonomy.rules, asked.text)
        store(asked, category=answer.key, quote=answer.quote)

    if not ids:
        return 0
    try:
        model = language_model(plan.providers, meter, agreed=source.destination)
        run_calls(
            model,
            PromptWriter(source.taxonomy).questions(ids),
            ask=lambda asked: model.ask(asked.prompt),
            take=take,
            discard=lambda asked, fault: store(asked, fault=fault),
            concurrency=plan.providers.concurrency,
            report=watch,
        )
        if len(plan.fund_ids) > len(ids):
            _request(source, by=None)
    except Refused as refusal:
        row.update(halted=str(refusal))
    finally:
        save_spending()
    return done


def _request(source: SuggestionSource, by: User | None) -> None:
    title = f"Ask {source} about {source.taxonomy}"
    source.job = enqueue(
        "sources.ask", by=by, title=title, key=_job_key(source), source_id=source.pk
    )
    source.save(update_fields=["job"])


def _job_key(source: SuggestionSource) -> str:
    return f"sources.ask {source.pk}"
