"""The actions on an import. Each is a job, which with `here` the calling command runs itself."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta
from typing import IO, Any

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_text
from kiidweb.core.storage import delete_folder, scratch_folder, store_folder
from kiidweb.core.tables import FORMATS
from kiidweb.corpus.models import Fund
from kiidweb.corpus.services.folds import ONE_WRITER
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import enqueue, start_job
from kiidweb.jobs.sweeper import requeue_the_dead
from kiidweb.readers.pdf.batch import SUFFIXES
from kiidweb.readers.sheets.cleaning import one_line, repair_text
from kiidweb.readers.sheets.decoding import check_encoding
from kiidweb.readers.sheets.limits import check_size
from kiidweb.readers.sheets.mapping import Mapping
from kiidweb.transfer.exports import check_export
from kiidweb.transfer.folders import name_by_content
from kiidweb.transfer.imports.running import DEMO
from kiidweb.transfer.imports.senders import LONGEST_SENDER
from kiidweb.transfer.imports.undo import check_undoable
from kiidweb.transfer.imports.uploads import delete_unused_originals
from kiidweb.transfer.models import Import
from kiidweb.transfer.selectors import EXPORT, loaded_demo

DRAFTS_LAST = timedelta(days=7)


def upload(
    *,
    files: Iterable[tuple[str, IO[bytes]]],
    by: User | None,
    mapping: Mapping | None = None,
    sheet: str = "",
    encoding: str = "",
    source: str = "",
    passed_over: Iterable[str] = (),
) -> Import:
    """Store uploaded files as a draft import, where any worker can read them."""
    check_encoding(encoding)
    source = clean_text(source, LONGEST_SENDER)
    for old in Import.objects.filter(
        state=Import.State.DRAFT, created_at__lt=timezone.now() - DRAFTS_LAST
    ):
        if not old.is_busy:
            discard(batch=old)
    names: list[str] = []
    with scratch_folder() as folder:
        for given_name, file in files:
            name = name_by_content(given_name, file)
            if not name.lower().endswith(SUFFIXES):
                check_size(file.seek(0, os.SEEK_END))
                file.seek(0)
            with (folder / str(len(names))).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            names.append(one_line(repair_text(name)))
        if not names:
            raise Refused("There is no file to import.")
        stored = store_folder(folder, under="uploads")
    return Import.objects.create(
        name=names[0][:250] + (f" and {len(names) - 1:,} more" if names[1:] else ""),
        files=names,
        upload=stored,
        chosen=asdict(mapping or Mapping()),
        sheet=sheet,
        encoding=encoding,
        source=source,
        passed_over=[one_line(repair_text(name)) for name in passed_over],
        by=by,
    )


@transaction.atomic
def preview(
    *,
    batch: Import,
    mapping: Mapping | None = None,
    by_table: dict[str, Mapping] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    source: str | None = None,
    here: bool = False,
) -> Job:
    """Start a preview. `mapping` is for every sheet, and `by_table` for those with one signature.

    Choosing another sheet of a workbook guesses the columns again, unless a mapping is given.
    """
    _lock_draft(batch)
    if sheet is not None and sheet != batch.sheet:
        batch.sheet, batch.chosen, batch.layout = (
            sheet,
            {},
            {"documents": batch.layout.get("documents", [])},
        )
    if encoding is not None:
        check_encoding(encoding)
        batch.encoding = encoding
    if source is not None:
        batch.source = clean_text(source, LONGEST_SENDER)
    if mapping:
        batch.chosen, batch.chosen_by_table = asdict(mapping), {}
    batch.chosen_by_table |= {key: asdict(own) for key, own in (by_table or {}).items()}
    batch.counts = {}
    return _start(batch, "preview", f"Preview {batch}", batch.by, here=here)


@transaction.atomic
def apply(*, batch: Import, by: User | None, here: bool = False) -> Job:
    _lock_draft(batch)
    batch.by = by
    return _start(batch, "apply", f"Import {batch}", by, here=here)


@transaction.atomic
def undo(*, batch: Import, by: User | None, here: bool = False) -> Job:
    _lock(batch)
    check_undoable(batch)
    title = "Remove the demo" if batch.is_demo else f"Undo the import of {batch}"
    return _start(batch, "undo", title, by, here=here)


def discard(*, batch: Import) -> None:
    with transaction.atomic():
        _lock_draft(batch)
        Import.objects.filter(pk=batch.pk).delete()
    delete_folder(batch.upload)
    delete_unused_originals(batch)


def load_demo(*, by: User | None, here: bool = False) -> Job:
    if Fund.every.exclude(state=Fund.State.STAGED).exists():
        raise Refused(
            "The demo is never mixed with other funds, and this installation already has funds."
        )
    with (DEMO / "funds.csv").open("rb") as file:
        batch = upload(files=[("The demo", file)], by=by)
    batch.is_demo = True
    batch.save(update_fields=["is_demo"])
    return apply(batch=batch, by=by, here=here)


def remove_demo(*, by: User | None, here: bool = False) -> Job:
    if demo := loaded_demo():
        return undo(batch=demo, by=by, here=here)
    raise Refused("The demo is not loaded.")


def export(
    *,
    form: str,
    by: User | None,
    comments: bool = False,
    level: int | None = None,
    names: str = "",
    view: str | None = None,
) -> Job:
    if form not in FORMATS:
        raise Refused(f"The format must be one of: {', '.join(FORMATS)}.")
    check_export(level=level, names=names, view=view)
    title = f"Export {'the funds' if view is None else 'a view of the funds'} as {form}"
    options: dict[str, Any] = {"comments": comments, "level": level, "names": names, "view": view}
    return enqueue(EXPORT, by=by, title=title, form=form, **options)


def _lock(batch: Import) -> None:
    requeue_the_dead()  # With no server running, nothing else notices a command that was killed.
    batch.refresh_from_db(from_queryset=Import.objects.select_for_update())
    if batch.is_busy:
        raise Refused(f"“{batch.job}” is still running. Wait for that job to finish, or cancel it.")


def _lock_draft(batch: Import) -> None:
    _lock(batch)
    if batch.state != Import.State.DRAFT:
        raise Refused(f"“{batch}” was imported already. Upload the file again.")


def _start(batch: Import, step: str, title: str, by: User | None, *, here: bool) -> Job:
    key = "" if step == "preview" else ONE_WRITER
    arguments = {"import_id": batch.pk}
    batch.job = start_job(
        f"corpus.imports.{step}", arguments, here=here, title=title, by=by, key=key
    )
    batch.save()
    return batch.job
