"""Signing in and out at an OpenID Connect provider."""

import logging
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import login, logout
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import PASSWORD_BACKEND, public
from kiidweb.accounts.models import Role
from kiidweb.accounts.services import admit_from_provider

SESSION_LASTS = timedelta(hours=12)
"""Groups are read only at sign-in, so this is how long a change at the provider can take."""
SIGN_OUT_ADDRESS = "provider_sign_out"
"""The session key under which the provider's sign-out URL is kept."""

log = logging.getLogger(__name__)


@public
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    request.session["after_sign_in"] = request.GET.get("next", "")
    with _provider() as provider:
        return provider.authorize_redirect(request, _redirect_uri(request))


@public
@never_cache
def finish(request: HttpRequest) -> HttpResponse:
    from kiidweb.accounts.identity_provider import membership_of

    if not request.GET.keys() & {"code", "error"}:  # Back from signing out.
        return redirect("accounts:sign_in")
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        claims, membership = token["userinfo"], membership_of(provider, token)
    name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    if membership.role is None:
        came = {"user": name, "groups": sorted(membership.groups), "claims": sorted(claims)}
        log.warning("A sign-in was refused: none of its groups has a role", extra=came)
    wanted = request.session.pop("after_sign_in", "")
    user = admit_from_provider(
        identity=f"{claims['iss']} {claims['sub']}", name=name, membership=membership
    )
    login(request, user, PASSWORD_BACKEND)
    request.session.set_expiry(timezone.now() + SESSION_LASTS)
    if "end_session_endpoint" in provider.server_metadata:
        # The provider redirects only to registered URLs, so reuse the one for signing in.
        request.session[SIGN_OUT_ADDRESS] = provider.create_logout_url(
            _redirect_uri(request), token["id_token"], client_id=settings.OIDC_CLIENT_ID
        )["url"]
    is_ours = url_has_allowed_host_and_scheme(wanted, {request.get_host()})
    return HttpResponseRedirect(wanted if is_ours else reverse("home"))


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    """Sign out here and at the provider, so that the next person cannot sign in with one click."""
    at_provider = request.session.get(SIGN_OUT_ADDRESS)
    logout(request)
    return HttpResponseRedirect(at_provider or reverse("accounts:sign_in"))


def _redirect_uri(request: HttpRequest) -> str:
    path = reverse("accounts:provider_return")
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _provider() -> AbstractContextManager[Any]:
    if not settings.OIDC_ISSUER:
        raise Http404
    from kiidweb.accounts.identity_provider import connected

    return connected()


def error_in_settings() -> str:
    """Return what is wrong with the single sign-on settings, or "" if nothing is."""
    roles = settings.OIDC_ROLES
    if not settings.OIDC_ISSUER:
        return ""
    if not settings.OIDC_CLIENT_ID:
        return "Single sign-on needs KIIDWEB_OIDC_CLIENT_ID."
    if not (roles and isinstance(roles, dict) and all(r in Role.values for r in roles.values())):
        example = '{"fund-data": "analyst"}'
        return (
            "KIIDWEB_OIDC_ROLES must map each group to one of these roles: "
            f"{', '.join(Role.values)}. For example: {example}."
        )
    return ""
