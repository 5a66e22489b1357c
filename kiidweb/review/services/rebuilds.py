from kiidweb.jobs.services import enqueue

REBUILD = "review.rebuild"


def request_rebuild() -> None:
    """Queue the job that reconsiders auto-accepted labels and ranks the queues again."""
    enqueue(REBUILD, key=REBUILD)
