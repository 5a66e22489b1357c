import pytest

from augment.methods import Method
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.services.batches import start_batch
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import run_jobs


@pytest.fixture
def region(funds):
    return get_taxonomy("Region")


@pytest.fixture
def batch(region):
    """A batch of STA + AEDA for the demo's regions, with nothing decided."""
    made = start_batch(proposal=BatchRequest(region, Method.STA_AEDA, 5, 0), by=None)
    run_jobs(skip=["runs.refresh"])
    made.refresh_from_db()
    return made
