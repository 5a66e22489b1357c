"""Signing in with the claims that Entra ID and Keycloak send, from a loopback server."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import requests
from joserfc import jwt
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from kiidweb.accounts.models import Token, User
from kiidweb.accounts.services import issue_token
from kiidweb.system.checkup import check_up, single_sign_on
from tests.certificates import secure

GROUP = "5f0e2a1c-77b1-4c0e-9d55-0a1b2c3d4e5f"
TOO_MANY_GROUPS = {"_claim_names": {"groups": "src1"}}
KEY = RSAKey.generate_key(2048, {"kid": "1"})


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (_, _, path, query, _) = self.server, urlsplit(self.path)
        asked = dict(parse_qsl(query))
        if path == "/authorize":
            server.nonce = asked["nonce"]
            way_back = urlencode({"code": "1", "state": asked["state"]})
            self.answer(302, location=f"{asked['redirect_uri']}?{way_back}")
        elif path == "/logout":
            server.signed_out = asked
            self.answer(302, location=f"{asked['post_logout_redirect_uri']}?state={asked['state']}")
        elif path == "/v1.0/me/transitiveMemberOf" and server.graph is None:
            self.answer(403)
        elif path == "/v1.0/me/transitiveMemberOf":
            rest = {"@odata.nextLink": f"{server.url}{path}?page=2"} if "page" not in asked else {}
            self.answer(200, {"value": [{"id": server.graph[not rest]}], **rest})
        else:
            self.answer(200, self.documents().get(path, {}))

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        server, now = self.server, int(time.time())
        common = {"iss": server.url, "sub": "7", "aud": "kiidweb", "iat": now, "exp": now + 600}
        identity = {"nonce": server.nonce, "preferred_username": "ana", **server.id_claims}
        tokens = {
            name: jwt.encode({"alg": "RS256", "kid": "1"}, common | claims, KEY)
            for name, claims in [("id_token", identity), ("access_token", server.access_claims)]
        }
        self.answer(200, tokens | {"token_type": "Bearer"})

    def documents(self):
        url = self.server.url
        return {
            "/.well-known/openid-configuration": {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "userinfo_endpoint": f"{url}/oidc/userinfo",
                "end_session_endpoint": f"{url}/logout",
                "jwks_uri": f"{url}/keys",
            },
            "/keys": {"keys": [KEY.as_dict(private=False)]},
            "/oidc/userinfo": {"sub": "7"},
        }

    def answer(self, status, body=None, location=""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(db, settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.id_claims, server.access_claims, server.graph = {}, {}, None
        settings.OIDC_ISSUER = server.url = f"http://127.0.0.1:{server.server_port}"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "kiidweb", "secret"
        settings.OIDC_ROLES = {"data": "analyst", GROUP.upper(): "expert"}
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def sign_on(client, verify=True):
    there = client.get("/sign-in/provider/").url
    way_back = requests.get(there, allow_redirects=False, timeout=30, verify=verify)
    return client.get(way_back.headers["Location"])


@pytest.mark.parametrize(
    ("id_claims", "access_claims", "role"),
    [
        ({"groups": [GROUP]}, {}, "expert"),
        ({"roles": ["data"]}, {}, "analyst"),
        ({"roles": ["data"], **TOO_MANY_GROUPS}, {}, "analyst"),
        ({"groups": ["/data"]}, {}, "analyst"),
        ({}, {"realm_access": {"roles": ["offline_access", "data"]}}, "analyst"),
        ({}, {"resource_access": {"kiidweb": {"roles": ["data"]}}}, "analyst"),
        ({"groups": ["/sales/data"]}, {}, None),
        ({}, {"resource_access": {"another": {"roles": ["data"]}}}, None),
        ({}, {"iss": "another", "roles": ["data"]}, None),
    ],
)
def test_groups_and_roles_count_wherever_the_provider_puts_them(
    provider, client, id_claims, access_claims, role
):
    provider.id_claims, provider.access_claims = id_claims, access_claims
    sign_on(client)
    assert User.objects.values_list("role", flat=True).first() == role


def test_a_claim_that_the_admin_names_is_the_only_one_read(provider, client, settings):
    settings.OIDC_GROUPS_CLAIM = "https://example.com/teams"
    provider.id_claims = {"https://example.com/teams": ["data"], "groups": [GROUP]}
    sign_on(client)
    assert User.objects.get().role == "analyst"


def test_someone_in_over_200_groups_gets_in_and_never_loses_their_tokens(provider, client):
    provider.id_claims, provider.graph = TOO_MANY_GROUPS, ["canteen", GROUP]
    assert sign_on(client).url == "/"
    issue_token(user=User.objects.get(role="expert"), name="script")
    provider.graph = None
    assert "too many groups" in sign_on(client).text
    assert Token.objects.exists()


def test_the_log_has_the_groups_of_someone_who_is_refused(provider, client, caplog):
    provider.id_claims = {"groups": ["/canteen"]}
    sign_on(client)
    (refusal,) = (record for record in caplog.records if "was refused" in record.message)
    assert (refusal.user, refusal.groups) == ("ana", ["/canteen"])


def test_doctor_names_what_is_wrong_with_the_settings(provider, settings):
    assert "Set KIIDWEB_URL" in single_sign_on().remedy
    settings.PUBLIC_URL = "https://funds.example.com"
    assert "https://funds.example.com/sign-in/provider/return/" in single_sign_on().found
    settings.OIDC_ROLES = {"data": "boss"}
    assert (single_sign_on().status, "OIDC_ROLES" in single_sign_on().remedy) == ("error", True)


def test_the_systems_certificate_authorities_are_trusted(
    provider, client, settings, tmp_path, monkeypatch
):
    certificate = str(secure(provider, tmp_path))
    settings.OIDC_ISSUER = provider.url = provider.url.replace("http", "https")
    monkeypatch.setattr("kiidweb.system.checkup.CHECKS", {"sign-on": (single_sign_on, "")})
    assert "certificate is not trusted" in dict(check_up())["sign-on"].found
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    provider.id_claims = {"groups": ["data"]}
    assert sign_on(client, verify=certificate).url == "/"


def test_signing_out_signs_out_at_the_provider_too(provider, browser, installation):
    """On a real server, whose content security policy must let the form lead there."""
    provider.id_claims = {"groups": ["data"]}
    installation.environment |= {
        "KIIDWEB_OIDC_ISSUER": provider.url,
        "KIIDWEB_OIDC_CLIENT_ID": "kiidweb",
        "KIIDWEB_OIDC_ROLES": '{"data": "analyst"}',
    }
    with installation.serving("--queue", "bulk"), browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{installation.url}/sign-in/provider/")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_text("with your organisation")).to_be_visible()
    assert provider.signed_out.keys() >= {"id_token_hint", "client_id"}
