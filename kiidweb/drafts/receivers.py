from typing import Any

from django.dispatch import receiver

from kiidweb.releases.signals import release_starting


@receiver(release_starting)
def before_a_release(**_: Any) -> None:
    """Apply due drafts before a release, since no worker may have been running to do so."""
    # Imported here, or it would slow the start of every command.
    from kiidweb.drafts.services import apply_due_drafts

    apply_due_drafts()
