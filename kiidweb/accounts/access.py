"""Who may open what, enforced once for pages and API alike.

Every view declares a role with `requires`, `signed_in` or `public`, or is closed to all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.request import Request

from kiidweb.accounts.models import SIGN_IN_AT_LEAST_EVERY, Role, Token, User
from kiidweb.accounts.selectors import find_token
from kiidweb.core.refusals import came_from, is_page_load, refuse

V = TypeVar("V")

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"
NO_TOKEN = "Sign in, or send a valid token."
EXPIRED = "That token has expired. Make a new one on your account page."
LAPSED = (
    f"That token has lapsed, because its owner has not signed in for {SIGN_IN_AT_LEAST_EVERY.days} "
    "days. It works again as soon as its owner signs in."
)
READING = ("GET", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class Access:
    """The lowest role that may read a view, and the lowest that may post to it. None is public."""

    to_read: Role | None
    to_change: Role | None

    def __call__(self, view: V) -> V:
        view.access = self  # type: ignore[attr-defined]
        return view

    def least_role(self, method: str) -> Role | None:
        return self.to_read if method in READING else self.to_change


public = Access(None, None)
signed_in = Access(Role.MANAGER, Role.MANAGER)
"""For views that any signed-in user may post to, because they change no shared data."""


def requires(role: Role, *, to_change: Role | None = None) -> Access:
    """Decorate a view function, an API class, or one of a view set's actions.

    A view that every role may read can be changed only by an admin, unless `to_change` is given.
    """
    return Access(role, to_change or (Role.ADMIN if role is Role.MANAGER else role))


def declared_access(view: Callable[..., Any], method: str) -> Access | None:
    api_class = getattr(view, "cls", None)
    action = getattr(view, "actions", {}).get("get" if method == "HEAD" else method.lower(), "")
    declarers = (getattr(api_class, action, None), view, api_class)
    return next((getattr(d, "access") for d in declarers if hasattr(d, "access")), None)  # noqa: B009


def user_of(request: HttpRequest | Request) -> User:
    """The signed-in user, in a view that requires a role."""
    assert isinstance(request.user, User)
    return request.user


def presented_token(request: HttpRequest) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "token" else None


class AccessMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        access = declared_access(view, request.method or "")
        if access is None:
            return refuse(request, "No role has access to this address.", 403)
        least = access.least_role(request.method or "")
        if least is None:
            return None
        if (secret := presented_token(request)) is not None:
            token = find_token(secret)
            if token is None:
                return _unauthorised(request, NO_TOKEN)
            if token.has_expired or token.has_lapsed:
                return _unauthorised(request, EXPIRED if token.has_expired else LAPSED)
            if reason := _why_token_is_refused(token, request, access):
                return refuse(request, reason, 403)
            request.user = token.user
        if not isinstance(request.user, User):
            return _ask_to_sign_in(request)
        if not request.user.can(least):
            reason = f"This needs the {least} role, and yours is {request.user.role}."
            return refuse(request, f"{reason} An admin can change your role.", 403)
        return None


def _why_token_is_refused(token: Token, request: HttpRequest, access: Access) -> str:
    # These pages show secrets and invitation links, which would let the holder of a token gain more
    # access than the token has.
    in_api = request.path.startswith("/api/")
    of_accounts = request.resolver_match and request.resolver_match.namespace == "accounts"
    if of_accounts or (access.to_read is Role.ADMIN and not in_api):
        return "Accounts, tokens and the admin's pages open in a browser, and not with a token."
    only_asks = access.to_change is Role.MANAGER and in_api
    if token.read_only and request.method not in READING and not only_asks:
        return "This token is read-only. To make changes, use a token that is not read-only."
    return ""


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if is_page_load(request):
        # A URL that only accepts a POST has no page, so return to the page that holds the form.
        is_form = request.method == "POST"
        return redirect_to_login((is_form and came_from(request)) or request.get_full_path())
    return _unauthorised(request, NO_TOKEN)


def _unauthorised(request: HttpRequest, reason: str) -> HttpResponse:
    response = refuse(request, reason, 401)
    response["WWW-Authenticate"] = "Token"
    return response
