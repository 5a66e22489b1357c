import os
import shutil
import threading
from itertools import cycle
from unittest.mock import patch

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.core.files.storage import default_storage
from django.core.signals import request_finished, request_started
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright
from redis import Redis
from rest_framework.test import APIClient

from benchmarks.installation import Installation
from benchmarks.reference import DATA
from benchmarks.servers import new_database
from kiidweb.accounts.models import User
from kiidweb.accounts.services import add_user, issue_token
from kiidweb.core.garbage import collect_seldom
from kiidweb.core.storage import stored_files
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.providers.models import Providers
from tests.builders import add_funds, demo_rows, run_jobs
from tests.providers.servers import serve

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
expect.set_options(timeout=30_000)

SLOW_FIXTURES = {"browser", "installation", "issuer", "reference", "suggested_funds"}
# These start first, so that no process is left working alone at the end.
LONGEST_FOLDERS = ("upgrade", "system", "releases", "encoders")
REDIS_DATABASES = cycle("123456789")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses = set(item.fixturenames)
        if uses & {"db", "installation"} and "browser" not in uses:
            item.add_marker("postgres")
        if uses & SLOW_FIXTURES:
            item.add_marker("slow")
    items.sort(key=lambda item: item.path.parent.name not in LONGEST_FOLDERS)


def pytest_collection_finish():
    collect_seldom()


@pytest.fixture(scope="session", autouse=True)
def quick_flushes():
    """Emptying the database would otherwise take longer than most tests."""
    # Nothing reads Django's permissions or content types, which each flush would write again.
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)

    def delete_all(operations, style, tables, **_):
        return [f"DELETE FROM {operations.quote_name(table)}" for table in tables]

    with patch.object(type(connection.ops), "sql_flush", delete_all):
        yield


def require(found, reason):
    """Skip a test whose program or data is missing. CI has them all, so there it is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


@pytest.fixture
def db(transactional_db):
    """Really commits, because jobs and signals wait for that."""


@pytest.fixture(scope="session")
def reference():
    require(DATA.is_dir(), "The reference data is absent. Name its folder in KIIDWEB_REFERENCE.")
    return DATA


@pytest.fixture
def user(db):
    """`user("analyst")` is the user of that name and role; `user("analyst", "ben")` is another."""

    def get(role, name=None):
        name = name or role
        return User.objects.filter(username=name).first() or add_user(name=name, role=role)

    return get


@pytest.fixture
def signed_in(user):
    def client_of(role, name=None):
        client = Client()
        client.force_login(user(role, name), "django.contrib.auth.backends.ModelBackend")
        return client

    return client_of


@pytest.fixture
def api(user):
    def client_of(role, name=None):
        token = issue_token(user=user(role, name), name="test")
        return APIClient(headers={"Authorization": f"Token {token}"})

    return client_of


@pytest.fixture
def funds(db):
    """The demo's 300 funds, with no model yet."""
    return add_funds(demo_rows())


@pytest.fixture
def suggested_funds(funds):
    """The same, with `quick` active and a suggestion on each."""
    run_jobs(skip=["runs.definitions.suggest"])
    Job.objects.filter(state=Job.State.QUEUED).delete()
    return funds


@pytest.fixture
def worker(db):
    """Runs jobs in a thread as they fall due, for a page or request that waits for one."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            due = Job.objects.filter(state=Job.State.QUEUED, due_at__lte=timezone.now()).last()
            if due and (job := claim(due.pk)):
                execute(job)
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stop.set()
    thread.join()


def new_installation(folder):
    """An empty installation for real processes, on the database and broker under test."""
    environment = {}
    if server := os.environ.get("TEST_DATABASE_URL"):
        broker = os.environ["TEST_KIIDWEB_BROKER_URL"].removesuffix("0") + next(REDIS_DATABASES)
        Redis.from_url(broker).flushdb()
        environment = {"DATABASE_URL": new_database(server), "KIIDWEB_BROKER_URL": broker}
    return Installation(folder / "data", environment | {"KIIDWEB_WEB_PROCESSES": "1"})


@pytest.fixture
def installation(tmp_path):
    return new_installation(tmp_path)


@pytest.fixture(scope="session")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = require(next(found, None), "No Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


def wait_for_scripts(page):
    """Hold back each action and expectation until the page has loaded, however it was reached."""
    page.add_init_script("addEventListener('load', () => document.body.dataset.loaded = '')")
    page.add_locator_handler(page.locator("body:not([data-loaded])"), lambda: None)


@pytest.fixture
def no_request_left_running(db):
    """A closed tab's last requests go on in the server, and must not reach the next test's data."""
    busy = set()

    def started(**_):
        busy.add(threading.current_thread())

    def finished(**_):
        busy.discard(threading.current_thread())

    request_started.connect(started)
    request_finished.connect(finished)
    yield
    for thread in busy - {threading.current_thread()}:
        thread.join(30)  # It ends with its request, because the browser has hung up.
    request_started.disconnect(started)
    request_finished.disconnect(finished)


@pytest.fixture
def page_as(browser, live_server, signed_in, no_request_left_running):
    """`page_as("analyst")` is a signed-in browser tab. A script error in it fails the test."""
    contexts, errors = [], []

    def open_page(role, name=None, **options):
        viewport = {"width": 1400, "height": 900}
        context = browser.new_context(base_url=live_server.url, **{"viewport": viewport, **options})
        session = signed_in(role, name).cookies["sessionid"].value
        context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        contexts.append(context)
        page = context.new_page()
        wait_for_scripts(page)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        return page

    yield open_page
    for context in contexts:
        for page in context.pages:
            # A route's handler may be halfway through a request that the page made on its own.
            # Closing would make it raise, and Playwright would report that in the next test.
            page.unroute_all(behavior="ignoreErrors")
        context.close()
    assert not errors


@pytest.fixture
def llm(db):
    """A language model on loopback, which an admin has set up."""
    with serve() as server:
        Providers.objects.create(pk=1, llm_enabled=True, llm_url=server.url, llm_model="small")
        yield server
    for name in [*stored_files("replies"), *stored_files("dialects")]:
        default_storage.delete(name)
