"""Both are sent from the import's job, with its `batch`. After a crash, one may come twice."""

from django.dispatch import Signal

import_applied = Signal()
"""Sent with the job's `progress` too."""

import_undone = Signal()
