from django.dispatch import Signal

knowledge_changed = Signal()
"""Sent on commit when a phrase is added, changed or removed."""
