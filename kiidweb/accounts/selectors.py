from collections.abc import Mapping
from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from kiidweb.accounts.models import Role, Token, User, folded
from kiidweb.core.errors import Refused


class Invitations(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        value = super()._make_hash_value(user, timestamp)
        return f"{value}:{user.generation}" if user.generation else value


invitations = Invitations()


def get_user(name: str) -> User:
    user = User.objects.named(name)
    if user is None:
        raise Refused(f"There is no user “{name}”.")
    return user


def find_token(secret: str) -> Token | None:
    tokens = Token.objects.select_related("user").filter(user__is_active=True)
    return tokens.filter(digest=Token.digest_of(secret)).first()


def name_to_throttle(request: HttpRequest, credentials: Mapping[str, Any] | None) -> str:
    """Return the name that failed sign-ins count against, so that changing its case won't help."""
    return folded((credentials or request.POST).get("username") or "")


def setup_code() -> str | None:
    """Return the secret in the link that creates the first admin, or None once one exists."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() or admin.identity for admin in admins):
        return None
    return salted_hmac("setup", str(admins.count()), algorithm="sha256").hexdigest()[:32]


def invitation_path(user: User) -> str:
    """Return the path at which a user chooses a password. It works once, within three days."""
    if not user.is_active:
        raise Refused(
            f"The account of {user} is switched off. Tick “May sign in” under Users first."
        )
    if user.identity:
        raise Refused(f"{user} signs in at the identity provider, and has no password here.")
    code = invitations.make_token(user)
    return reverse("accounts:invitation", args=[urlsafe_base64_encode(b"%d" % user.pk), code])
