"""Asks each active language model about new funds whenever the local suggestions change."""

from typing import Any

from django.dispatch import receiver

from kiidweb.runs.signals import suggestions_changed


@receiver(suggestions_changed)
def after_new_suggestions(**_: Any) -> None:
    # Imported here because it loads scikit-learn, and every command loads this module.
    from kiidweb.sources.services.language_model import ask_about_new_funds

    ask_about_new_funds()
