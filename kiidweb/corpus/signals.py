"""Both are sent on commit."""

from django.dispatch import Signal

labels_changed = Signal()
"""Sent with the `changeset` that was published."""

funds_changed = Signal()
"""Funds came or went, or got new texts."""
