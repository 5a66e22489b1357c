"""The sidebar."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from kiidweb.accounts.models import Role, User

MENU = {
    "Work": [
        ("Review", "review:desk", Role.ANALYST),
        ("Queues", "review:queues", Role.ANALYST),
        ("Funds", "funds:funds", Role.MANAGER),
        ("Glossary", "terms:glossary", Role.MANAGER),
    ],
    "Quality": [
        ("Overview", "dashboards:overview", Role.MANAGER),
        ("Errors", "dashboards:errors", Role.MANAGER),
        ("Map", "dashboards:map", Role.MANAGER),
        ("Runs", "dashboards:runs", Role.MANAGER),
    ],
    "Teach": [
        ("Taxonomies", "workshop:list", Role.MANAGER),
        ("Train", "runs:train", Role.EXPERT),
        ("Augments", "augments:list", Role.EXPERT),
        ("Auto-accept", "review:auto_accept", Role.MANAGER),
    ],
    "Manage": [
        ("Import", "transfer:list", Role.EXPERT),
        ("Export", "transfer:export", Role.MANAGER),
        ("Jobs", "jobs:list", Role.MANAGER),
        ("Users", "accounts:users", Role.ADMIN),
        ("API", "api_docs", Role.MANAGER),
    ],
}


@dataclass(frozen=True)
class Link:
    title: str
    url: str


def navigation(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    menu = _menu(Role(user.role))
    above = [
        link.url for links in menu.values() for link in links if request.path.startswith(link.url)
    ]
    return {"menu": menu, "menu_current": max(above, key=len, default="")}


@cache
def _menu(role: Role) -> dict[str, list[Link]]:
    return {
        section: [Link(title, reverse(name)) for title, name, least in links if role.covers(least)]
        for section, links in MENU.items()
    }
