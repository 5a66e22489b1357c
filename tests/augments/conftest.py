import pytest
from django.core.files.storage import default_storage

from augment.samples import Method
from kiidweb.augments.models import Providers
from kiidweb.augments.selectors.plans import Proposal
from kiidweb.augments.services.batches import start_batch
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.augment.servers import serve
from tests.builders import run_jobs


@pytest.fixture
def region(funds):
    return get_taxonomy("Region")


@pytest.fixture
def batch(region):
    """A batch of STA + AEDA for the demo's regions, with nothing decided."""
    made = start_batch(proposal=Proposal(region, Method.STA_AEDA, 5, 0), by=None)
    run_jobs(skip=["runs.refresh"])
    made.refresh_from_db()
    return made


@pytest.fixture
def llm(db):
    """A language model on loopback, which an admin has set up."""
    with serve() as server:
        Providers.objects.create(pk=1, llm_enabled=True, llm_url=server.url, llm_model="small")
        yield server
    if default_storage.exists("replies"):
        for name in default_storage.listdir("replies")[1]:
            default_storage.delete(f"replies/{name}")
