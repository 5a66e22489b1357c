"""The files that pages and the API give. Each is written afresh from what was frozen."""

from collections.abc import Sequence
from tempfile import TemporaryFile

from django.http import FileResponse
from django.utils.text import slugify

from kiidweb.accounts.models import User
from kiidweb.core.tables import MEDIA_TYPES, Rows, write_table
from kiidweb.corpus.models import Release
from kiidweb.releases.models import ClientProfile
from kiidweb.releases.selectors.differences import difference_table
from kiidweb.releases.selectors.files import Delivery
from kiidweb.releases.selectors.findings import FINDING_HEADER, finding_rows, findings
from kiidweb.review.services.sightings import note_all_seen


def release_file(
    release: Release, *, client: ClientProfile | None, form: str, user: User
) -> FileResponse:
    note_all_seen(user=user, as_of=release.at)
    delivery = Delivery(release, client)
    return _file(f"release {release} {client or ''}", form, delivery.header, delivery.table())


def difference_file(
    old: Release, new: Release, *, client: ClientProfile | None, form: str, user: User
) -> FileResponse:
    note_all_seen(user=user, as_of=max(old.at, new.at))
    name = f"changes {old} to {new} {client or ''}"
    return _file(name, form, *difference_table(old, new, client))


def findings_file(*, form: str) -> FileResponse:
    return _file("dry run", form, FINDING_HEADER, finding_rows(findings()))


def _file(name: str, form: str, header: Sequence[str], rows: Rows) -> FileResponse:
    file = TemporaryFile()  # noqa: SIM115 - the response closes it.
    write_table(file, form, header, rows, for_excel=True)
    file.seek(0)
    name = slugify(name, allow_unicode=True)[:150]
    return FileResponse(
        file, as_attachment=True, filename=f"{name}.{form}", content_type=MEDIA_TYPES[form]
    )
