from datetime import timedelta
from hashlib import sha256
from unicodedata import normalize

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

NAME_TAKEN = "A user with that name already exists."
SIGN_IN_AT_LEAST_EVERY = timedelta(days=30)
"""A token of a single sign-on user stops working unless they sign in this often.

An identity provider does not tell us when it removes someone, so this is how their tokens expire.
"""


class Role(models.TextChoices):
    """The roles from lowest to highest. Each may do everything that the lower ones may."""

    MANAGER = "manager"  # reads and exports
    ANALYST = "analyst"  # labels
    EXPERT = "expert"  # imports, taxonomies, augments and training
    ADMIN = "admin"  # users and settings

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


def folded(name: str) -> str:
    """Return a name with its case folded.

    This is done in Python, because SQLite and PostgreSQL fold accented letters differently.
    """
    return normalize("NFKC", normalize("NFKC", name).casefold())


class Users(BaseUserManager["User"]):
    def named(self, name: str) -> "User | None":
        """Find a user by name, ignoring case. An exact match wins if several names fit."""
        names = self.values_list("username", flat=True)
        alike = [each for each in names if folded(each) == folded(name)]
        return self.get(username=name if name in alike else alike[0]) if alike else None

    def get_by_natural_key(self, username: str | None) -> "User":
        if user := self.named(username or ""):
            return user
        raise self.model.DoesNotExist


class User(AbstractBaseUser):
    username = models.CharField(
        "name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.ANALYST)
    is_active = models.BooleanField(default=True)
    generation = models.PositiveIntegerField(
        default=0, help_text="Raising this number ends the user's sessions and invitation links."
    )
    identity = models.CharField(
        max_length=600, blank=True, help_text="With single sign-on: the issuer and the subject."
    )

    objects = Users()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ("username",)
        constraints = (
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_per_name",
                violation_error_message=NAME_TAKEN,
            ),
            models.UniqueConstraint(
                fields=["identity"], condition=~models.Q(identity=""), name="one_user_per_identity"
            ),
        )

    def clean(self) -> None:
        super().clean()
        if self._state.adding and User.objects.named(self.username):
            raise ValidationError({"username": NAME_TAKEN})

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        of_password = super()._get_session_auth_hash(secret)  # type: ignore[misc]
        return f"{of_password}:{self.generation}" if self.generation else of_password

    def can(self, role: Role) -> bool:
        return Role(self.role).covers(role)

    @property
    def is_analyst(self) -> bool:
        return self.can(Role.ANALYST)

    @property
    def is_expert(self) -> bool:
        return self.can(Role.EXPERT)

    @property
    def is_admin(self) -> bool:
        return self.can(Role.ADMIN)


class Token(models.Model):
    """An API token. Only its hash is kept, so it is shown once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    read_only = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def has_lapsed(self) -> bool:
        """Whether its owner uses single sign-on, and has not signed in for too long."""
        last, earliest = self.user.last_login, timezone.now() - SIGN_IN_AT_LEAST_EVERY
        return bool(self.user.identity) and (last is None or last < earliest)

    @staticmethod
    def digest_of(secret: str) -> str:
        return sha256(secret.encode()).hexdigest()


def optional_user(help_text: str = "") -> "models.ForeignKey[User | None, User | None]":
    """Return a field for the user who did something, where there may be none."""
    return models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        db_index=False,
        help_text=help_text,
    )
