"""The process of one isolated job: `python -m kiidweb.jobs.isolated JOB ATTEMPT`."""

import os
import sys

import django


def main(job_id: str, attempt: str) -> None:
    django.setup()
    from kiidweb.jobs.execution import execute
    from kiidweb.jobs.models import Job

    # From here on it is this process that must stay alive, and not the worker that started it.
    owned = Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)
    if owned.update(pid=os.getpid()):
        execute(owned.get())


if __name__ == "__main__":
    main(*sys.argv[1:])
