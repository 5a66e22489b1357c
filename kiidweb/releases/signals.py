from django.dispatch import Signal

release_starting = Signal()
"""Sent before a full release reads the funds, so that anything due today can be applied first."""
