"""The pages, grouped by the job that they serve. Only the section in use shows its pages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from kiidweb.accounts.models import Role, User
from kiidweb.approvals.selectors import approval_is_used
from kiidweb.batches.selectors import team_work_is_used
from kiidweb.corpus.models import Release
from kiidweb.drafts.models import MethodologyDraft


@dataclass(frozen=True)
class MenuPage:
    """`words` are extra search terms for the page, and `role` is the lowest that may see it."""

    title: str
    route: str
    words: str = ""
    role: Role = Role.MANAGER
    is_shown: Callable[[User], bool] | None = None

    @cached_property
    def url(self) -> str:
        return reverse(self.route)

    def is_for(self, user: User) -> bool:
        return user.can(self.role) and (self.is_shown is None or self.is_shown(user))


def drafts_are_used() -> bool:
    """Return whether to offer drafts, which are of use only once something has been released."""
    return Release.objects.exists() or MethodologyDraft.objects.exists()


SECTIONS = {
    "Home": [
        MenuPage("Home", "home", "start"),
    ],
    "Review": [
        MenuPage("Desk", "desk:desk", "review label classify", Role.ANALYST),
        MenuPage(
            "My work", "desk:my_work", "returned", Role.ANALYST, lambda _: team_work_is_used()
        ),
        MenuPage(
            "Approvals",
            "approvals:approvals",
            "four eyes proposals",
            Role.ANALYST,
            lambda _: approval_is_used(),
        ),
        MenuPage("Answers", "desk:answers", "questions expert", Role.ANALYST),
        MenuPage("Queues", "desk:queues", "second opinions", Role.ANALYST),
    ],
    "Funds": [
        MenuPage("All funds", "funds:funds", "table list"),
        MenuPage("Bulk edits", "funds:bulk_edits", "undo", Role.ANALYST),
        MenuPage("Documents", "documents:documents", "pdf kid refused languages", Role.ANALYST),
        MenuPage("Import", "transfer:list", "upload sheet pdf", Role.EXPERT),
        MenuPage("Houses", "funds:houses", "companies groups aliases"),
        MenuPage("Duplicates", "funds:duplicates", "merge funds", Role.EXPERT),
        MenuPage("Columns", "transfer:columns", "attributes taxonomy turn", Role.EXPERT),
    ],
    "Quality": [
        MenuPage("Overview", "dashboards:overview", "scores report dashboard"),
        MenuPage("Errors", "dashboards:errors", "mistakes"),
        MenuPage("Auto-accept", "autoaccept:auto_accept", "promise audit"),
        MenuPage("Map", "dashboards:map"),
    ],
    "Delivery": [
        MenuPage("Export", "transfer:export", "download excel csv"),
        MenuPage("Releases", "releases:list", "deliver difference sign"),
        MenuPage(
            "Clients", "releases:clients", "profiles", is_shown=lambda _: Release.objects.exists()
        ),
        MenuPage(
            "Batches",
            "batches:batches",
            "due missing documents",
            is_shown=lambda _: team_work_is_used(),
        ),
    ],
    "Methodology": [
        MenuPage("Taxonomies", "workshop:list", "classes rules definitions"),
        MenuPage(
            "Drafts", "drafts:list", "announce notice change", is_shown=lambda _: drafts_are_used()
        ),
        MenuPage(
            "Review rules", "approvals:policies", "four eyes approval fresh look", Role.EXPERT
        ),
        MenuPage("Glossary", "terms:glossary", "terms concepts"),
        MenuPage("Knowledge", "knowledge:phrases", "indices countries regions phrases gazetteer"),
    ],
    "Models": [
        MenuPage("Runs", "dashboards:runs", "models compare"),
        MenuPage("Train", "runs:train", "model recipe", Role.EXPERT),
        MenuPage("Sources", "sources:list", "language model llm vendor external suggestions"),
        MenuPage("Augments", "augments:list", "samples paraphrase", Role.EXPERT),
    ],
    "System": [
        MenuPage("Jobs", "jobs:list", "workers background"),
        MenuPage("Users", "accounts:users", "roles invite", Role.ADMIN),
        MenuPage("Providers", "providers:settings", "language model openai deepl", Role.ADMIN),
        MenuPage("Webhooks", "releases:webhooks", "integration", Role.ADMIN),
        MenuPage("API", "api_docs", "reference openapi"),
    ],
}
FOR_EXPERTS = ("Models", "System")
"""Sections that only experts see in the menu, unless another user is on one of their pages."""


@dataclass(frozen=True)
class MenuSection:
    """`pages` is empty unless the page on screen is one of several in this section."""

    title: str
    url: str
    is_current: bool
    pages: list[MenuPage]


@dataclass(frozen=True)
class Menu:
    user: User
    path: str

    @cached_property
    def current(self) -> MenuPage | None:
        """The page with the longest address that the path begins with. Home matches only itself."""
        above = [
            page
            for pages in SECTIONS.values()
            for page in pages
            if self.path == page.url or (page.url != "/" and self.path.startswith(page.url))
        ]
        return max(above, key=lambda page: len(page.url), default=None)

    def sections(self) -> Iterator[MenuSection]:
        for title, every_page in SECTIONS.items():
            pages = (page for page in every_page if page.is_for(self.user))
            is_current = self.current in every_page
            is_offered = is_current or self.user.is_expert or title not in FOR_EXPERTS
            if is_offered and (first := next(pages, None)):
                others = list(pages) if is_current else []
                yield MenuSection(title, first.url, is_current, [first, *others] if others else [])


def sidebar(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    return {"menu": Menu(user, request.path)} if isinstance(user, User) else {}
