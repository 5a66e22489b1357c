"""The Celery app. A message carries only the id of a job that is ready to run."""

from functools import cache

from celery import Celery
from django.conf import settings
from filelock import FileLock
from kombu.transport import sqlalchemy as sql_transport

from kiidweb.jobs.models import JobQueue

TASK = "kiidweb.wake"
IS_SQL = settings.BROKER_URL.startswith("sqla+")
REDIS_PATIENCE = 2
"""Seconds to wait for Redis. It must exceed the 1 s for which a worker blocks on a message."""

# The transport reads this from its class, and never from the options.
sql_transport.Transport.polling_interval = 0.1

app = Celery("kiidweb", broker=settings.BROKER_URL, fixups=[])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"connect_args": {"timeout": 30}}
    if IS_SQL
    else {"socket_connect_timeout": REDIS_PATIENCE, "socket_timeout": REDIS_PATIENCE},
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)


def wake_worker(job_id: int, queue: str) -> None:
    prepare()
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task(TASK, args=[job_id], queue=queue, connection=connection)


@cache
def prepare() -> None:
    """Create the SQL transport's tables and queues, which two processes must not do at once."""
    if IS_SQL:
        with FileLock(settings.DATA_DIR / "broker.lock"), app.connection_for_write() as connection:
            for queue in JobQueue.values:
                connection.default_channel.queue_declare(queue)


def forget_delivered() -> None:
    """Delete delivered messages, which the SQL transport would otherwise keep for ever."""
    if IS_SQL:
        with app.connection_for_write() as connection:
            channel = connection.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()
