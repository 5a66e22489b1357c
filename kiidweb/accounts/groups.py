"""Mapping the groups that an identity provider reports to a kiidweb role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from kiidweb.accounts.models import Role

GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)


@dataclass(frozen=True)
class Membership:
    groups: set[str]
    is_whole: bool = True
    """False if the provider said that the user has more groups than it listed."""

    @property
    def role(self) -> Role | None:
        """The highest role that any of the user's groups is mapped to, or None."""
        own = set(map(_comparable, self.groups))
        given = {role for group, role in settings.OIDC_ROLES.items() if _comparable(group) in own}
        return next((role for role in reversed(Role) if role in given), None)


def claim_names() -> list[str]:
    """Return the names of the claims that may list a user's groups.

    The admin can name one. The defaults cover plain groups, Entra ID's app roles and Keycloak's
    roles.
    """
    if settings.OIDC_GROUPS_CLAIM:
        return [settings.OIDC_GROUPS_CLAIM]
    client_roles = f"resource_access.{settings.OIDC_CLIENT_ID}.roles"
    return ["groups", "roles", "realm_access.roles", client_roles]


def groups_in(claims: Mapping[str, Any], names: Sequence[str] = ()) -> set[str]:
    return {group for name in names or claim_names() for group in _listed_at(name, claims)}


def _listed_at(path: str, claim: object) -> list[str]:
    """Return the strings at a dotted path in a claim.

    A key may itself contain dots, as a URL does.
    """
    if not path:
        listed = claim if isinstance(claim, list | dict) else [claim]
        return [group for group in listed if isinstance(group, str)]
    if not isinstance(claim, Mapping):
        return []
    keys = (key for key in claim if f"{path}.".startswith(f"{key}."))
    return [group for key in keys for group in _listed_at(path[len(key) + 1 :], claim[key])]


def _comparable(group: str) -> str:
    """Normalise a group's name.

    Keycloak starts a group's path with a slash, and a GUID may be in upper or lower case.
    """
    return group.lower() if GUID.fullmatch(group) else group.removeprefix("/")
