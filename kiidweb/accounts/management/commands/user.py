from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from kiidweb.accounts import selectors, services
from kiidweb.accounts.models import Role
from kiidweb.core.commands import KiidwebCommand


class Command(KiidwebCommand):
    help = "Add a user, or let one choose a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a user, with an API token and an invitation")
        add.add_argument("name")
        add.add_argument("--role", required=True, type=str.lower, choices=Role.values)
        invite = actions.add_parser("invite", help="print a link that sets a user's password")
        invite.add_argument("name")
        for action in (add, invite):
            self.add_json_argument(action)

    def handle(self, *args: Any, **options: Any) -> None:
        result, lines = {}, []
        if options["action"] == "add":
            user = services.add_user(name=options["name"], role=options["role"])
            result["token"] = services.issue_token(user=user, name="Command line")
            lines.append(f"Added {user} as {user.role}. API token: {result['token']}")
        else:
            user = selectors.get_user(options["name"])
        link = (settings.PUBLIC_URL or "http://127.0.0.1:8000") + selectors.invitation_path(user)
        lines.append(f"{user} chooses a password at {link}")
        result |= {"name": user.username, "role": user.role, "invitation": link}
        self.report(options, result, "\n".join(lines))
