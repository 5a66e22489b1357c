"""Talking to an OpenID Connect provider. Authlib does the protocol and checks the ID token.

The libraries take a while to import, and most installations never need this module.
"""

import json
import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urljoin

import truststore
from authlib.common.encoding import urlsafe_b64decode
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from authlib.integrations.requests_client import OAuth2Session
from django.conf import settings
from requests import RequestException
from requests.adapters import HTTPAdapter
from requests.exceptions import SSLError

from kiidweb.accounts.groups import Membership, claim_names, groups_in
from kiidweb.core.errors import Refused

TIMEOUT = 10
ENTRA_GROUPS = "/v1.0/me/transitiveMemberOf?$select=id&$top=999"

log = logging.getLogger(__name__)


class _SystemTrust(HTTPAdapter):
    """Trusts the system's certificates. By default, requests ignores a firm's own authority."""

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **options)
        return host, pool | {"ssl_context": truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}


class _Session(OAuth2Session):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.mount("https://", _SystemTrust())


@contextmanager
def connected() -> Iterator[Any]:
    """Yield Authlib's client for the provider, and raise its failures as `Refused`."""
    provider: Any = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={
            "scope": f"openid {settings.OIDC_SCOPES}",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT,
        },
    )
    provider.client_cls = _Session
    try:
        yield provider
    except SSLError as error:
        raise Refused(
            "The identity provider's certificate is not trusted. An admin must add its authority "
            "to this machine's certificates."
        ) from error
    except RequestException as error:
        log.warning("The identity provider does not answer", exc_info=True)
        raise Refused("The identity provider does not answer. Try again later.") from error
    except (AuthlibBaseError, KeyError) as error:
        log.warning("A single sign-on failed", exc_info=True)
        code = str(getattr(error, "error", ""))
        # An attacker can put any error code in the URL, so only a single word is shown.
        cause = f" ({code[:40]})" if code.isidentifier() else ""
        raise Refused(f"The identity provider did not sign you in{cause}. Try again.") from error


def membership_of(provider: Any, token: Mapping[str, Any]) -> Membership:
    """Collect a user's groups and roles from every place where providers are known to put them."""
    claims, main_claim = token["userinfo"], claim_names()[0]
    groups = groups_in(claims) | groups_in(_access_claims(token))
    userinfo = provider.server_metadata.get("userinfo_endpoint")
    if main_claim in claims.get("_claim_names", ()) or claims.get("hasgroups"):
        listed = _entra_groups(provider, token, userinfo) if userinfo else None
        return Membership(groups | (listed or set()), is_whole=listed is not None)
    if userinfo and not groups_in(claims, [main_claim]):
        groups |= groups_in(provider.userinfo(token=token))
    return Membership(groups)


def _access_claims(token: Mapping[str, Any]) -> dict[str, Any]:
    """Return the claims of the access token, which is the only place where Keycloak puts roles.

    Other providers' access tokens are opaque, and give no claims. The signature is not checked,
    because the token came straight from the provider together with the ID token.
    """
    with suppress(ValueError):
        _, payload, _ = token["access_token"].split(".")
        claims = json.loads(urlsafe_b64decode(payload.encode()))
        if isinstance(claims, dict) and claims.get("iss") == token["userinfo"]["iss"]:
            return claims
    return {}


def _entra_groups(provider: Any, token: Mapping[str, Any], userinfo: str) -> set[str] | None:
    """Return the user's groups from Microsoft Graph, or None if that fails.

    Entra ID leaves the groups out of the token when a user has more than 200.
    """
    groups: set[str] = set()
    graph, address = urljoin(userinfo, "/"), urljoin(userinfo, ENTRA_GROUPS)
    try:
        while address.startswith(graph):
            response = provider.get(address, token=token)
            response.raise_for_status()
            page = response.json()
            groups |= {group["id"] for group in page["value"]}
            address = page.get("@odata.nextLink", "")
    except (RequestException, KeyError):
        log.warning("Microsoft Graph did not list a user's groups", exc_info=True)
        return None
    return None if address else groups
