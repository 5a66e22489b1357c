"""Schemathesis against every operation of the API: nothing that it sends may get a 500."""

import os
from contextlib import suppress

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connection
from hypothesis import Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error

from kiidweb.accounts.services import issue_token

EXAMPLES = int(os.environ.get("TEST_API_EXAMPLES", 4))


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_no_request_gets_a_server_error(suggested_funds, user, mode, monkeypatch):
    # No worker runs here, so there is no answer to wait for.
    monkeypatch.setattr("kiidweb.jobs.services.wait_for.__defaults__", (0,))
    headers = {"Authorization": f"Token {issue_token(user=user('admin'), name='fuzz')}"}
    schema = schemathesis.openapi.from_wsgi("/api/schema/", get_wsgi_application(), headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 50

    for operation in operations:

        @seed(connection.vendor)  # The two databases get different requests.
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            # Half the time, aim at something that exists.
            if len(repr(case.body)) % 2 and "id" in (case.path_parameters or {}):
                case.path_parameters["id"] = 1
            case.call_and_validate(headers=headers, checks=[not_a_server_error])

        with suppress(Unsatisfiable):  # An operation with no input has no invalid one.
            send()
