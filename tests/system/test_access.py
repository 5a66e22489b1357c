"""Every route, as nobody and as each role. The rules here are written apart from the views'."""

import re
from fnmatch import fnmatch

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, path

from kiidweb.accounts.services import issue_token

ROLES = ["nobody", "manager", "analyst", "expert", "admin"]

# The least role, by route name. The first pattern that matches decides.
OPEN_TO_ALL = "home health accounts:setup accounts:sign_in accounts:sign_out accounts:invitation"
OPEN_TO_ALL += " accounts:provider*"
ADMINS_ONLY = "accounts:users accounts:change_user accounts:invite accounts:tokens"
ADMINS_ONLY += " providers:* api:providers-*"
ADMINS_ONLY += " releases:*webhook* api:webhook-*"
TO_READ = [
    (OPEN_TO_ALL, "nobody"),
    (ADMINS_ONLY, "admin"),
    ("transfer:export transfer:download", "manager"),
    ("documents:rer* documents:languages documents:choose", "expert"),
    ("documents:* api:queued-document-*", "analyst"),
    ("accuracy:check", "analyst"),
    ("accuracy:settle rulebook:editor", "expert"),
    ("releases:*_client releases:correct funds:close", "expert"),
    ("transfer:* augments:* sources:ask api:import-* api:augment-*", "expert"),
    ("funds:duplicates funds:merge api:watched-file-*", "expert"),
    ("*", "manager"),
]
TO_CHANGE = [
    ("api:fund-lookup api:dry-run-list releases:findings_file", "manager"),
    (OPEN_TO_ALL, "nobody"),
    (ADMINS_ONLY, "admin"),
    ("accounts:* transfer:export api:export-list terms:rank api:classify api:term-rank", "manager"),
    ("funds:columns", "manager"),
    (
        "funds:archive api:fund-archive desk:second_opinions desk:close_question",
        "expert",
    ),
    ("funds:close funds:reopen api:fund-close api:fund-reopen", "expert"),
    ("accuracy:check api:accuracy-sample-next api:accuracy-sample-answer", "analyst"),
    ("autoaccept:* batches:*_batch approvals:policies", "expert"),
    ("api:proposal-* api:comment-list", "analyst"),
    ("funds:merge funds:keep_apart funds:change_house funds:undo_house_change", "expert"),
    ("api:regrouping-undo", "analyst"),
    ("funds:* desk:* approvals:* batches:* api:fund-* api:label-* dashboards:verdict", "analyst"),
    ("documents:rer* documents:languages documents:choose", "expert"),
    ("documents:* api:queued-document-*", "analyst"),
    ("terms:decide terms:undo terms:add api:term-list api:term-decide api:term-undo", "analyst"),
    ("*", "expert"),
]


def routes(patterns=None, prefix="/", namespace=""):
    """Each route's name, and a path that reaches it."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        part = re.sub(r"\(\?P<.*?\)|<.*?>", "1", str(pattern.pattern)).strip("^$")
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, prefix + part, inner)
        else:
            yield f"{namespace}{pattern.name}", prefix + part


def least_role(rules, name):
    return next(role for names, role in rules if any(fnmatch(name, n) for n in names.split()))


def is_refused(response):
    to_sign_in = response.status_code == 302 and response.url.startswith("/sign-in/?next=")
    return response.status_code in (401, 403) or to_sign_in


@pytest.mark.parametrize("role", ROLES)
def test_no_route_lets_in_a_role_that_it_is_not_for(role, signed_in):
    client, wrong = Client() if role == "nobody" else signed_in(role), []
    for name, address in sorted(routes(), key=lambda route: route[0] == "accounts:sign_out"):
        for method in ("GET", "POST", "DELETE"):
            least = least_role(TO_READ if method == "GET" else TO_CHANGE, name)
            response = client.generic(method, address)
            allowed = ROLES.index(role) >= ROLES.index(least)
            if not (allowed or is_refused(response) or response.status_code == 405):
                wrong.append(f"{method} {name}: {response.status_code}")
            if role == "admin" and is_refused(response):
                wrong.append(f"{method} {name} is closed to an admin")
    assert not wrong


urlpatterns = [path("forgotten/", lambda request: pytest.fail("The view ran."))]


def test_a_view_that_declares_no_role_is_closed_to_everyone(signed_in, settings):
    client = signed_in("admin")
    settings.ROOT_URLCONF = __name__
    assert client.get("/forgotten/", headers={"Accept": "application/json"}).status_code == 403


def test_a_read_only_token_may_post_only_what_a_manager_may(user):
    secret = issue_token(user=user("admin"), name="reader", read_only=True)
    client = Client(headers={"Authorization": f"Token {secret}"})
    for name, address in routes():
        if least_role(TO_CHANGE, name) not in ("nobody", "manager"):
            for method in ("POST", "PUT", "PATCH", "DELETE"):
                assert client.generic(method, address).status_code in (403, 405), (method, name)
    assert client.get("/api/imports/").status_code == 200
    assert client.post("/api/exports/", {"format": "csv"}).status_code == 202
