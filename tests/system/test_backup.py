import json
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from kiidweb.accounts.models import User
from kiidweb.core.storage import stored_files
from kiidweb.corpus.models import Fund
from kiidweb.system import backup
from tests.builders import set_label


def contents():
    tables = {table: list(table._base_manager.order_by("pk").values()) for table in backup.tables()}
    files = {}
    for name in stored_files():
        with default_storage.open(name) as file:
            files[name] = file.read()
    return tables, files


def empty():
    call_command("flush", interactive=False)
    for name in list(stored_files()):
        default_storage.delete(name)


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


def flip_a_byte(path):
    with zipfile.ZipFile(path) as archive:
        inside = archive.getinfo("tables/corpus_document.jsonl").header_offset + 500
    content = bytearray(path.read_bytes())
    content[inside] ^= 0xFF
    path.write_bytes(content)


def lose_the_funds(path):
    rewrite(path, "tables/corpus_fund.jsonl", lambda rows: b"")


def make_newer(path):
    rewrite(path, "manifest.json", lambda text: json.dumps(json.loads(text) | {"format": 99}))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture(autouse=True)
def no_files_of_other_tests(db):
    empty()


def test_a_restore_gives_back_every_row_and_file(suggested_funds, user, file):
    set_label(suggested_funds[0], "Asset class", "Bond", by=user("analyst"))
    before = contents()
    call_command("backup", file)
    empty()
    call_command("restore", file)
    assert contents() == before
    assert user("expert").pk > User.objects.get(username="analyst").pk


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (cut_short, "damaged"),
        (flip_a_byte, "damaged"),
        (lose_the_funds, "damaged"),
        (make_newer, "newer"),
    ],
)
def test_a_bad_backup_changes_nothing(funds, file, spoil, reason):
    call_command("backup", file)
    empty()
    spoil(file)
    with pytest.raises(CommandError, match=reason):
        call_command("restore", file)
    assert not any(contents()[0].values())


def test_a_backup_into_a_mistyped_folder_is_refused(db, tmp_path):
    with pytest.raises(CommandError, match="a folder that exists"):
        call_command("backup", tmp_path / "unmounted" / "backup.zip")
    assert not (tmp_path / "unmounted").exists()


def test_an_installation_that_is_not_empty_is_refused(funds, file):
    call_command("backup", file)
    with pytest.raises(CommandError, match="not empty"):
        call_command("restore", file)
    assert Fund.objects.count() == 300
