from kiidweb.jobs.models import Job
from kiidweb.jobs.worker import take_job
from kiidweb.runs.models import Fit, Run
from tests.builders import run_jobs, set_label


def test_a_run_with_an_option_that_its_recipe_no_longer_has_is_still_refitted(suggested_funds):
    first = Run.objects.get()
    Run.objects.update(options=first.options | {"retired": 1})
    set_label(suggested_funds[0], "Asset class", "Bond")
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])
    assert Fit.objects.get(is_active=True, taxonomy__name="Asset class").run != first


def test_a_job_of_an_unknown_kind_fails_with_the_reason(db):
    job = Job.objects.create(kind="later.invention", queue="bulk")
    take_job(job.pk)
    assert "same version" in Job.objects.get().error
