from hashlib import sha256

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower


class Role(models.TextChoices):
    """Each role may do all that those before it may."""

    MANAGER = "manager"  # reads and exports
    ANALYST = "analyst"  # labels
    EXPERT = "expert"  # imports, taxonomies, augments and training
    ADMIN = "admin"  # users and settings

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class User(AbstractBaseUser):
    username = models.CharField(
        "name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.ANALYST)
    is_active = models.BooleanField(default=True)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ("username",)
        constraints = (
            models.UniqueConstraint(
                Lower("username"),
                name="one_user_per_name",
                violation_error_message="A user with that name already exists.",
            ),
        )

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

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return sha256(secret.encode()).hexdigest()
