import sys
from datetime import timedelta
from importlib import import_module

import pytest
from django.utils import timezone

from benchmarks.servers import eventually
from kiidweb.core import installing
from kiidweb.core.errors import Refused
from kiidweb.core.logs import Formatter
from kiidweb.jobs import execution, services, sweeper
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import Job, JobQueue
from kiidweb.jobs.progress import Progress, Stopped


@pytest.fixture
def enqueue(db, monkeypatch):
    """Queues a job that runs the given function."""

    def queue(function=lambda progress: "done", **options):
        handler = job("A trial", queue=JobQueue.BULK)(function)
        for module in (services, execution):
            monkeypatch.setattr(module, "handler_for", lambda kind: handler)
        return services.enqueue("trial", **options)

    return queue


def fall_silent(running):
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.filter(pk=running.pk).update(heartbeat_at=long_ago, host="elsewhere")
    sweeper.requeue_the_dead()


def now(stale):
    return Job.objects.get(pk=stale.pk)


def test_a_job_is_claimed_once(enqueue):
    queued = enqueue()
    assert claim(queued.pk)
    assert claim(queued.pk) is None


def test_jobs_with_one_key_wait_as_one_and_never_run_together(enqueue):
    first = enqueue(key="k")
    assert enqueue(key="k") == first
    running = claim(first.pk)
    second = enqueue(key="k")
    assert claim(second.pk) is None
    execute(running)
    assert claim(second.pk)


def test_a_running_job_shows_its_progress_and_can_be_cancelled(enqueue, worker):
    running = enqueue(lambda progress: eventually(lambda: progress(0.5, "Halfway")))
    eventually(lambda: now(running).step == "Halfway")
    assert now(running).seconds_left > 0
    services.cancel(job=running)
    assert services.wait_for(running, 60).state == "cancelled"


def test_a_worker_that_was_taken_for_dead_can_publish_nothing(enqueue):
    slow = claim(enqueue().pk)
    fall_silent(slow)
    execute(claim(slow.pk))
    with pytest.raises(Stopped):
        Progress(slow).confirm()
    assert (now(slow).state, now(slow).attempt) == ("done", 2)


def test_a_job_that_keeps_dying_fails_with_a_reason_and_can_be_retried(enqueue, api):
    doomed = enqueue()
    for _ in range(sweeper.MOST_CRASHES):
        fall_silent(claim(doomed.pk))
    assert "died 3 times" in now(doomed).error
    assert api("expert").post(f"/api/jobs/{doomed.pk}/retry/").status_code == 202
    execute(claim(doomed.pk))
    assert now(doomed).result == "done"


def test_a_crash_leaves_no_policy_text_in_the_log_or_the_row(enqueue, caplog):
    policy = "A confidential policy"
    failed = enqueue(lambda progress: int(policy))
    execute(claim(failed.pk))
    (logged,) = map(Formatter().format, caplog.records)
    assert "ValueError" in logged
    assert policy not in logged + now(failed).error


def test_a_refusal_reaches_the_command_that_runs_the_job(enqueue):
    def refuse(progress):
        raise Refused("No such column.")

    with pytest.raises(Refused, match="No such column"):
        execution.run_here(enqueue(refuse))


def test_debouncing_puts_a_job_off_but_not_for_ever(db):
    for quiet in (10, 20, 1000):
        services.debounce("runs.refresh", quiet=quiet, at_most=60)
    waiting = Job.objects.get()
    assert waiting.due_at - waiting.created_at == timedelta(seconds=60)


def test_corrections_do_not_put_off_a_job_that_is_about_to_start(db):
    for quiet in (0.5, 10):
        services.debounce("runs.refresh", quiet=quiet, at_most=60)
    assert Job.objects.get().due_at < timezone.now() + timedelta(seconds=1)


def test_saves_only_read_the_row_of_a_job_that_is_overdue(
    transactional_db, django_assert_num_queries
):
    services.debounce("runs.refresh", quiet=-5, at_most=60)
    with django_assert_num_queries(1):
        services.debounce("runs.refresh", quiet=10, at_most=60)


def test_a_command_that_was_killed_is_not_run_again_behind_its_users_back(enqueue):
    fall_silent(killed := claim(enqueue().pk, foreground=True))
    assert (now(killed).state, now(killed).error) == (
        "failed",
        "The command that ran this job was stopped.",
    )


def test_debounced_requests_that_raced_each_other_run_once(db):
    twins = [services.new_job("runs.refresh", {}, key="runs.refresh") for _ in range(3)]
    Job.objects.bulk_create(twins)
    claim(twins[0].pk)
    assert list(Job.objects.values_list("state", flat=True)) == ["running"]


def test_a_job_waits_for_libraries_that_are_still_being_installed(enqueue, monkeypatch, tmp_path):
    monkeypatch.setattr(installing, "PENDING", tmp_path / "pending")
    monkeypatch.setattr(installing, "LIBRARIES", ("this",))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    installing.PENDING.touch()
    installing.guard_imports()
    waiting = enqueue(lambda progress: import_module("this").__name__)
    execute(claim(waiting.pk))
    assert (now(waiting).state, "not yet installed" in now(waiting).step) == ("queued", True)
    installing.PENDING.unlink()
    execute(claim(waiting.pk))
    assert now(waiting).result == "this"
