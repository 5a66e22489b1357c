"""Both signals send the import as `batch`. After a crash, one may be sent twice."""

from django.dispatch import Signal

import_applied = Signal()
"""It also sends the job's `progress`, which is None unless files were imported."""

import_undone = Signal()
