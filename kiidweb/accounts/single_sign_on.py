"""Signing in at an OpenID Connect provider. Authlib does the protocol and checks the tokens."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from kiidweb.accounts.access import PASSWORD_BACKEND, public
from kiidweb.accounts.models import Role
from kiidweb.accounts.services import admit_from_provider
from kiidweb.core.errors import Refused

SESSION_LASTS = timedelta(hours=12)
"""Groups are read only at sign-in, so this is how long a change at the provider can take."""
PATIENCE = 10

log = logging.getLogger(__name__)


@public
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    request.session["after_sign_in"] = request.GET.get("next", "")
    path = reverse("accounts:provider_return")
    way_back = (
        settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )
    with _provider() as provider:
        return provider.authorize_redirect(request, way_back)


@public
@never_cache
def finish(request: HttpRequest) -> HttpResponse:
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        claims = token["userinfo"]
        if not _groups(claims) and "userinfo_endpoint" in provider.server_metadata:
            claims = {**provider.userinfo(token=token), **claims}
    wanted = request.session.pop("after_sign_in", "")
    user = admit_from_provider(
        identity=f"{claims['iss']} {claims['sub']}",
        name=str(claims.get("preferred_username") or claims.get("email") or claims["sub"]),
        role=_highest_role(_groups(claims)),
    )
    login(request, user, PASSWORD_BACKEND)
    request.session.set_expiry(timezone.now() + SESSION_LASTS)
    is_ours = url_has_allowed_host_and_scheme(wanted, {request.get_host()})
    return HttpResponseRedirect(wanted if is_ours else reverse("home"))


@contextmanager
def _provider() -> Iterator[Any]:
    if not settings.OIDC_ISSUER:
        raise Http404
    # These take a while to import, and most installations never need them.
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth
    from requests import RequestException

    try:
        yield OAuth().register(
            "provider",
            client_id=settings.OIDC_CLIENT_ID,
            client_secret=settings.OIDC_CLIENT_SECRET,
            server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
            client_kwargs={
                "scope": f"openid {settings.OIDC_SCOPES}",
                "code_challenge_method": "S256",
                "default_timeout": PATIENCE,
            },
        )
    except RequestException as error:
        log.warning("The identity provider does not answer", exc_info=True)
        raise Refused("The identity provider does not answer. Try again later.") from error
    except (AuthlibBaseError, KeyError) as error:
        log.warning("A single sign-on failed", exc_info=True)
        code = str(getattr(error, "error", ""))
        # The code can come from the address, so it is shown only if it is no sentence.
        cause = f" ({code[:40]})" if code.isidentifier() else ""
        raise Refused(f"The identity provider did not sign you in{cause}. Try again.") from error


def fault_in_settings() -> str:
    roles = settings.OIDC_ROLES
    if not settings.OIDC_ISSUER:
        return ""
    if not settings.OIDC_CLIENT_ID:
        return "Single sign-on needs KIIDWEB_OIDC_CLIENT_ID."
    if not (roles and isinstance(roles, dict) and all(r in Role.values for r in roles.values())):
        example = '{"fund-data": "analyst"}'
        return f"KIIDWEB_OIDC_ROLES gives groups one of {', '.join(Role.values)}, as in {example}."
    return ""


def _groups(claims: Mapping[str, Any]) -> list[str]:
    """The claim of that name, or else the one at that dotted path."""
    found: Any = claims
    name = settings.OIDC_GROUPS_CLAIM
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    groups = found if isinstance(found, list | dict) else [found]
    return [group for group in groups if isinstance(group, str)]


def _highest_role(groups: list[str]) -> Role | None:
    given = {settings.OIDC_ROLES.get(group) for group in groups}
    return next((role for role in reversed(Role) if role in given), None)
