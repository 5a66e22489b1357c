from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from kiidweb.accounts.models import Role, Token, User
from kiidweb.core.errors import Refused


def get_user(name: str) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise Refused(f"There is no user “{name}”.")
    return user


def user_of_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=Token.digest_of(secret), is_active=True).first()


def setup_code() -> str | None:
    """The secret part of the link that makes the first admin; None once an admin can sign in."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() for admin in admins):
        return None
    return salted_hmac("setup", str(admins.count()), algorithm="sha256").hexdigest()[:32]


def invitation_path(user: User) -> str:
    """Where a user chooses a password. The link works once, and for three days."""
    code = default_token_generator.make_token(user)
    return reverse("accounts:invitation", args=[urlsafe_base64_encode(b"%d" % user.pk), code])
