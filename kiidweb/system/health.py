"""Checking whether a save would succeed, without waiting for the write lock."""

import os
import tempfile
import threading
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from kiidweb.core.outages import READ_ONLY, outage_behind
from kiidweb.jobs.models import Worker

TRIAL_BYTES = 2**16

a_save_failed = threading.Event()
"""Set after a failed save. Only then is a test write made, because it can wait on an import."""


def current_outage() -> str:
    try:
        for folder in (settings.DATA_DIR, settings.MEDIA_ROOT):
            if Path(folder).is_dir():
                with tempfile.TemporaryFile(dir=folder, suffix=".partial") as file:
                    file.write(bytes(TRIAL_BYTES))
        database = connection.settings_dict["NAME"]
        if connection.vendor == "sqlite" and not os.access(database, os.W_OK):
            return READ_ONLY
        if a_save_failed.is_set():
            Worker.objects.create(name=uuid4().hex, seen_at=timezone.now()).delete()
            a_save_failed.clear()
    except (OSError, DatabaseError) as error:
        if outage := outage_behind(error):
            return outage
        raise
    return ""
