import re
import secrets
from datetime import datetime
from itertools import count

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from kiidweb.accounts.groups import Membership
from kiidweb.accounts.models import Role, Token, User
from kiidweb.core.errors import Refused


def add_user(*, name: str, role: str, password: str | None = None) -> User:
    """Create a user. Without a password, the user chooses one through an invitation link."""
    user = User(username=User.normalize_username(name), role=role)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refused(error.messages[0]) from error
    user.save()
    return user


@transaction.atomic
def change_user(*, user: User, role: str, is_active: bool) -> None:
    """Change a user's role, or switch the account on or off. The last admin cannot be removed."""
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True))
    if admins == [user] and not (role == Role.ADMIN and is_active):
        raise Refused(f"{user} is the only admin. Make someone else an admin first.")
    user.role, user.is_active = role, is_active
    user.save(update_fields=["role", "is_active"])
    if not is_active:
        end_access(user=user)


def end_access(*, user: User) -> None:
    """Permanently revoke a user's tokens, sessions and invitation links."""
    user.tokens.all().delete()
    User.objects.filter(pk=user.pk).update(generation=F("generation") + 1)
    user.refresh_from_db(fields=["generation"])


def admit_from_provider(*, identity: str, name: str, membership: Membership) -> User:
    """Find or create the account of a single sign-on user, and set its role from their groups.

    Accounts are matched by `identity` only. If the name is taken, a number is added to it.
    """
    user = User.objects.filter(identity=identity).first()
    role = membership.role
    if role is None and not membership.is_whole:
        raise Refused(
            "You are in too many groups for the identity provider to list them. Ask an admin to "
            "give you an app role, or to grant kiidweb the permission User.Read."
        )
    if role is None:
        if user:
            end_access(user=user)
        raise Refused("You are in no group that may use kiidweb. Ask an admin to add you to one.")
    if user is None:
        user = User(username=_free_name(name), identity=identity)
        user.set_unusable_password()
    if not user.is_active:
        raise Refused("Your account is switched off. Ask an admin.")
    user.role = role
    user.save(update_fields=["role"] if user.pk else None)
    return user


def issue_token(
    *, user: User, name: str, read_only: bool = False, expires_at: datetime | None = None
) -> str:
    if not user.is_active:
        raise Refused(f"The account of {user} is switched off, so it cannot have a token.")
    if expires_at and expires_at <= timezone.now():
        raise Refused("The token would have expired already. Choose a later day.")
    secret = secrets.token_hex(24)
    user.tokens.create(
        name=name, digest=Token.digest_of(secret), read_only=read_only, expires_at=expires_at
    )
    return secret


def revoke_token(*, token: Token) -> None:
    token.delete()


def _free_name(wanted: str) -> str:
    stem = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:140] or "user"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not User.objects.named(name))
