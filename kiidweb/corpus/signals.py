from django.dispatch import Signal

about_to_publish = Signal()
"""Sent inside the transaction that publishes a `changeset`, before its events become labels.

A receiver may hold events back by deleting them, and returns how many. Or it raises Refused.
"""

about_to_merge = Signal()
"""Sent inside the transaction that merges two `funds`, with their label `pairs`. It may refuse."""

labels_changed = Signal()
"""Sent on commit, with the `changeset` that was published."""

undo_published = Signal()
"""Sent inside the transaction of every undo, with its `changeset`; `changeset.undoes` was undone.

A receiver takes back what followed from the action, or raises Refused to stop the whole undo.
"""

funds_changed = Signal()
"""Sent on commit. Funds came or went, or got new texts."""
