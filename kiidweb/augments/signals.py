from django.dispatch import Signal

augments_changed = Signal()
"""Sent on commit when the samples that recipes train on may have changed."""
