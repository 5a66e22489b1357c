"""The files that pages and the API offer. Each is written on request from the frozen release."""

from collections.abc import Sequence
from io import BytesIO
from tempfile import TemporaryFile

from django.http import FileResponse
from django.utils.text import slugify

from kiidweb.accounts.models import User
from kiidweb.core.tables import MEDIA_TYPES, SHEET, Rows, write_table
from kiidweb.corpus.models import ClientProfile, Release
from kiidweb.releases.selectors.differences import Difference
from kiidweb.releases.selectors.documents import methodology_document, why_document
from kiidweb.releases.selectors.findings import (
    FINDING_HEADER,
    FINDING_SHEET,
    finding_rows,
    findings,
)
from kiidweb.releases.selectors.provenance import Provenance
from kiidweb.releases.services.clients import deliver
from kiidweb.review.services.sightings import note_all_seen, note_seen


def release_file(
    release: Release, *, client: ClientProfile | None, form: str, user: User
) -> FileResponse:
    note_all_seen(user=user, as_of=release.at)
    (delivery,) = deliver(client, release)
    name = f"release {release} {delivery.profile or ''}"
    return table_file(name, form, delivery.header, delivery.table())


def difference_file(
    old: Release, new: Release, *, client: ClientProfile | None, form: str, user: User
) -> FileResponse:
    note_all_seen(user=user, as_of=max(old.at, new.at))
    difference = Difference(*deliver(client, old, new))
    name = f"changes {old} to {new} {difference.new.profile or ''}"
    return table_file(name, form, difference.header, difference.table())


def methodology_file(release: Release) -> FileResponse:
    return _pdf_file(f"methodology {release}", methodology_document(release))


def why_file(release: Release, *, share_class: str, user: User) -> FileResponse:
    provenance = Provenance.of(release, share_class)
    note_seen(user=user, fund_ids=[provenance.row.fund])
    return _pdf_file(f"why {provenance.row.code} {release}", why_document(provenance))


def findings_file(*, form: str) -> FileResponse:
    return table_file("dry run", form, FINDING_HEADER, finding_rows(findings()), FINDING_SHEET)


def table_file(
    name: str, form: str, header: Sequence[str], rows: Rows, sheet: str = SHEET
) -> FileResponse:
    file = TemporaryFile()  # noqa: SIM115 - the response closes it.
    write_table(file, form, header, rows, for_excel=True, sheet=sheet)
    file.seek(0)
    return FileResponse(
        file, as_attachment=True, filename=_file_name(name, form), content_type=MEDIA_TYPES[form]
    )


def _pdf_file(name: str, content: bytes) -> FileResponse:
    return FileResponse(BytesIO(content), as_attachment=True, filename=_file_name(name, "pdf"))


def _file_name(name: str, form: str) -> str:
    return f"{slugify(name, allow_unicode=True)[:150]}.{form}"
