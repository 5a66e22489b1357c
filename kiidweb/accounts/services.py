import secrets

from django.core.exceptions import ValidationError
from django.db import transaction

from kiidweb.accounts.models import Role, Token, User
from kiidweb.core.errors import Refused


def add_user(*, name: str, role: str, password: str | None = None) -> User:
    """With no password, the user chooses one by invitation."""
    user = User(username=name, role=role)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refused(error.messages[0]) from error
    user.save()
    return user


@transaction.atomic
def change_user(*, user: User, role: str, is_active: bool) -> None:
    """Change a role, or switch an account off. There is always an admin left."""
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True))
    if admins == [user] and not (role == Role.ADMIN and is_active):
        raise Refused(f"{user} is the only admin. Make someone else an admin first.")
    user.role, user.is_active = role, is_active
    user.save(update_fields=["role", "is_active"])


def issue_token(*, user: User, name: str) -> str:
    secret = secrets.token_hex(24)
    user.tokens.create(name=name, digest=Token.digest_of(secret))
    return secret


def revoke_token(*, token: Token) -> None:
    token.delete()
