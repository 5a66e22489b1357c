import json
import subprocess
import sys

import pytest
from django.test import Client

from benchmarks.installation import Site
from benchmarks.servers import eventually, free_port, is_listening
from kiidweb.accounts.models import User
from kiidweb.accounts.services import change_user, issue_token
from tests.accounts import identity_provider


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    port = free_port()
    command = [
        sys.executable,
        identity_provider.__file__,
        str(port),
        tmp_path_factory.mktemp("idp"),
    ]
    with subprocess.Popen(command) as server:
        try:
            eventually(lambda: server.poll() is not None or is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def way_back(db, issuer, settings):
    """Where the provider sends a browser, after someone with these claims has signed in there."""
    settings.OIDC_ISSUER = issuer
    settings.OIDC_CLIENT_ID = identity_provider.CLIENT
    settings.OIDC_CLIENT_SECRET = identity_provider.SECRET
    settings.OIDC_ROLES = {"data": "analyst", "method": "expert"}

    def visit(browser, wanted="/jobs/", **claims):
        provider = Site(issuer)
        provider.get("/sign-in/", params={"claims": json.dumps(claims)})
        there = browser.get("/sign-in/provider/", {"next": wanted}).url.removeprefix(issuer)
        return provider.get(there, allow_redirects=False).headers["Location"]

    return visit


@pytest.fixture
def sign_on(way_back, client):
    return lambda **claims: client.get(way_back(client, **claims))


def test_each_sign_in_gives_the_highest_role_of_ones_groups(sign_on, client):
    assert "with your organisation" in client.get("/", follow=True).text
    arrival = sign_on(sub="7", preferred_username="ana", groups=["canteen", "method", "data"])
    assert (arrival.url, client.get(arrival.url).status_code) == ("/jobs/", 200)
    assert list(User.objects.values_list("username", "role")) == [("ana", "expert")]
    arrival = sign_on(sub="7", preferred_username="anna", groups="data", wanted="//else.invalid/")
    assert arrival.url == "/"
    assert list(User.objects.values_list("username", "role")) == [("ana", "analyst")]


def test_someone_in_no_mapped_group_is_refused_and_loses_what_they_had(sign_on, client):
    assert "no group" in sign_on(sub="8").text
    assert not User.objects.exists()
    sign_on(sub="8", groups=["data"])
    token = {"Authorization": f"Token {issue_token(user=User.objects.get(), name='script')}"}
    assert "no group" in sign_on(sub="8", groups=["canteen"]).text
    assert client.get("/jobs/").status_code == 302
    assert client.get("/api/jobs/", headers=token).status_code == 401


@pytest.mark.parametrize("claim", ["preferred_username", "email"])
def test_a_matching_name_or_address_takes_over_no_local_account(sign_on, client, user, claim):
    user("admin", "ana@example.com")
    sign_on(sub="9", groups=["data"], **{claim: "Ana@example.com"})
    arrived = User.objects.get(pk=client.session["_auth_user_id"])
    assert (arrived.username, arrived.role) == ("Ana@example.com-2", "analyst")
    assert user("admin", "ana@example.com").role == "admin"


def test_an_account_that_is_switched_off_stays_out(sign_on, settings):
    settings.OIDC_GROUPS_CLAIM = "realm.roles"
    sign_on(sub="10", realm={"roles": ["data"]})
    change_user(user=User.objects.get(), role="analyst", is_active=False)
    assert "switched off" in sign_on(sub="10", realm={"roles": ["data"]}).text


def test_the_way_back_works_only_in_the_browser_that_set_out(way_back, client):
    assert "did not sign you in" in Client().get(way_back(client, sub="11", groups=["data"])).text
    assert not User.objects.exists()
