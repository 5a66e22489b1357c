from kiidweb.jobs.services import enqueue

REBUILD = "review.rebuild"


def request_rebuild() -> None:
    """Reconsider what the model has accepted, and rank the queues again."""
    enqueue(REBUILD, key=REBUILD)
