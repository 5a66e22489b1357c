import io
import json
import shutil

from django.core.management import call_command

from kiidweb.corpus.models import Fund
from kiidweb.jobs.models import Job
from kiidweb.transfer import watching
from kiidweb.transfer.models import Import
from tests.readers.pdf.printing import kiid
from tests.transfer.steps import THREE_FUNDS, fund, undo


def test_a_watched_folder_imports_each_file_once_and_lists_what_it_refused(
    db, tmp_path, signed_in, api
):
    def look():
        call_command("watch", str(folder), "--once", "--json", stdout=(printed := io.StringIO()))
        return {file["name"]: file["outcome"] for file in json.loads(printed.getvalue())["files"]}

    (folder := tmp_path / "inbox").mkdir()
    (folder / "funds.csv").write_text("\n".join(THREE_FUNDS))
    (folder / "kid.pdf").write_bytes(kiid())
    for name in ("broken.pdf", "no ids.csv", "memo.docx", ".hidden.csv", "late.csv.part"):
        (folder / name).write_text(f"a,b\n1,{name}")
    refused = dict.fromkeys(["broken.pdf", "no ids.csv", "memo.docx"], "refused")
    assert look() == {"funds.csv": "imported", "kid.pdf": "imported", **refused}
    assert (Fund.objects.count(), look()) == (4, {})
    assert "--id" in signed_in("expert").get("/imports/watched/?outcome=refused").text
    assert api("expert").get("/api/watched-files/").json()["count"] == 5

    undo({"import": Import.objects.get(name__contains=".pdf").pk})
    shutil.copy(folder / "kid.pdf", folder / "copy.pdf")
    (folder / "no ids.csv").write_text("id,name\n1,Renamed")
    assert look() == {"copy.pdf": "repeated", "no ids.csv": "imported"}
    assert (Fund.objects.count(), fund("1").name) == (3, "Renamed")


def test_the_worker_waits_until_a_file_has_stopped_changing(db, tmp_path, settings, monkeypatch):
    (folder := tmp_path / "inbox").mkdir()
    settings.WATCHED_FOLDER = str(folder)
    (folder / "funds.csv").write_text("\n".join(THREE_FUNDS))
    watching.look()
    assert not Job.objects.exists()
    later = watching.time.time() + watching.QUIET_SECONDS
    monkeypatch.setattr(watching.time, "time", lambda: later)
    watching.look()
    watching.look()
    assert [job.kind for job in Job.objects.all()] == [watching.WATCH]
