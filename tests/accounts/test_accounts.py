import pytest
from django.test import Client
from django.urls import reverse

from kiidweb.accounts import selectors, services
from kiidweb.accounts.models import Token, User
from kiidweb.core.errors import Refused

PASSWORD = "a long trial password"


def test_only_the_printed_link_makes_the_admin_and_only_once(db, client):
    assert b"one-time link" in client.get("/").content
    assert client.get("/setup/guess/").status_code == 404
    link = reverse("accounts:setup", args=[selectors.setup_code()])
    for name in ("first", "second"):
        client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})
    assert list(User.objects.values_list("username", "role")) == [("first", "admin")]
    welcome = client.get("/").content.decode()
    assert "Upload your funds" in welcome
    assert "Try the demo" in welcome


def test_an_invitation_works_once(user, client):
    link = selectors.invitation_path(user("analyst"))
    client.post(client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert user("analyst").check_password(PASSWORD)
    assert b"no longer works" in Client().get(link).content


def test_signing_in_is_throttled(db, client):
    services.add_user(name="ana", role="analyst", password=PASSWORD)
    for password in ["wrong"] * 5 + [PASSWORD]:
        response = client.post("/sign-in/", {"username": "ana", "password": password})
    assert response.status_code == 429
    assert "_auth_user_id" not in client.session


def test_a_token_is_stored_hashed_and_can_be_revoked(user, signed_in, client):
    secret = services.issue_token(user=user("manager"), name="script")
    token = Token.objects.get()
    assert secret not in str(vars(token))

    def status():
        return client.get("/api/jobs/", headers={"Authorization": f"Token {secret}"}).status_code

    revoke = reverse("accounts:revoke_token", args=[token.pk])
    assert signed_in("expert").post(revoke).status_code == 404
    assert status() == 200
    signed_in("manager").post(revoke)
    assert status() == 401


def test_a_user_who_is_switched_off_loses_page_and_api_at_once(user, signed_in, api):
    browser, program = signed_in("analyst"), api("analyst")
    services.change_user(user=user("analyst"), role="analyst", is_active=False)
    assert browser.get("/jobs/").status_code == 302
    assert program.get("/api/jobs/").status_code == 401


def test_the_last_admin_stays(user):
    with pytest.raises(Refused, match="only admin"):
        services.change_user(user=user("admin"), role="analyst", is_active=True)


def test_a_name_is_taken_in_any_case(user):
    user("analyst", "ana")
    with pytest.raises(Refused, match="already exists"):
        services.add_user(name="ANA", role="manager")


@pytest.mark.parametrize("path", ["/users/", "/api/jobs/1/cancel/"])
def test_a_signed_in_browser_cannot_be_made_to_post_by_another_site(signed_in, path):
    browser = signed_in("admin")
    browser.handler.enforce_csrf_checks = True
    assert browser.post(path, {"name": "intruder", "role": "admin"}).status_code == 403
