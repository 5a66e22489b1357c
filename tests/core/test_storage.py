import pytest

from kiidweb.core.errors import Refused
from kiidweb.core.file_kinds import UPGRADES
from kiidweb.core.storage import fetch_folder, store_folder

SHOUT = "tests.core.test_storage.shout"


def shout(folder):
    (folder / "word").write_text((folder / "word").read_text() + "!")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(UPGRADES, "words", ())
    (tmp_path / "word").write_text("fund")
    return tmp_path


def test_an_older_file_takes_the_upgrades_of_its_kind_that_it_has_not_had(folder):
    first, other_kind = store_folder(folder, under="words"), store_folder(folder, under="uploads")
    assert (fetch_folder(first) / "word").read_text() == "fund"
    UPGRADES["words"] = (SHOUT,)
    second = store_folder(folder, under="words")
    UPGRADES["words"] = (SHOUT, SHOUT)
    read = [(fetch_folder(name) / "word").read_text() for name in (first, second, other_kind)]
    assert read == ["fund!!", "fund!", "fund"]


def test_only_a_newer_file_is_called_newer(folder):
    UPGRADES["words"] = (SHOUT,)
    name = store_folder(folder, under="words")
    UPGRADES["words"] = ()
    with pytest.raises(Refused, match="newer"):
        fetch_folder(name)
