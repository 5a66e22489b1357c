"""An import reads only the stored funds that it touches, with the result of reading them all."""

import pytest

from kiidweb.corpus.models import Fund
from kiidweb.corpus.services.folds import reassign_folds
from kiidweb.transfer.imports import folds, memory, stored
from kiidweb.transfer.models import StatementRow
from tests.transfer.steps import HEADER, counts, fund

HOUSES = "Alder Birch Cedar Damson Elder Fig Ginkgo Hazel Ilex Juniper Kauri Larch".split()


def row(code, house, policy=""):
    return f"{code},Fund {code},{house},{policy or f'Invests in the bonds of {code}.'},Bond"


@pytest.fixture
def twelve_houses(imported):
    imported(HEADER, *(row(f"{house}-{n}", house) for house in HOUSES for n in (1, 2)))


def placed():
    return list(Fund.objects.order_by("pk").values_list("group", "fold"))


def test_only_the_funds_that_the_file_names_and_their_houses_are_read(
    twelve_houses, imported, monkeypatch
):
    compared, assigned = set(), set()

    def read_funds(ids, read=stored._read_funds):
        compared.update(ids)
        return read(ids)

    def assign_folds(members, others, assign=folds.assign_folds):
        assigned.update(member.house for member in members)
        return assign(members, others)

    monkeypatch.setattr(stored, "_read_funds", read_funds)
    monkeypatch.setattr(folds, "assign_folds", assign_folds)
    result = imported(HEADER, row("Alder-1", "Alder"), row("new", "Birch Europe"))
    assert counts(result) == [1, 0, 1, 0]
    assert compared == {fund("Alder-1").pk}
    assert assigned == {"Alder", "Birch", "Birch Europe"}


def test_only_what_the_source_said_of_the_files_share_classes_is_read(
    twelve_houses, imported, monkeypatch
):
    read = []

    def from_json(news, parse=memory.from_json):
        read.append(news)
        return parse(news)

    monkeypatch.setattr(memory, "from_json", from_json)
    imported(HEADER, row("Alder-1", "Alder"), row("new", "Birch"))
    assert ["Fund Alder-1" in news for news in read] == [True]
    assert StatementRow.objects.count() == 2 * len(HOUSES) + 1, "A repeat is not stored again."


def test_an_id_with_other_letters_is_not_compared_with_every_stored_id(
    twelve_houses, imported, monkeypatch
):
    compared = set()
    monkeypatch.setattr(stored, "loose_id", lambda code: compared.add(code) or code)
    imported(HEADER, row("Érable-1", "Maple"))
    assert compared == {"Érable-1"}


def test_a_shared_text_still_joins_two_houses_in_one_fold(twelve_houses, imported):
    tested, trained = (Fund.objects.filter(fold=fold).first() for fold in ("test", "train"))
    imported(HEADER, row("new", tested.house, trained.document.text))
    joined = Fund.objects.filter(house__in=[tested.house, trained.house])
    assert {(each.group, each.fold) for each in joined} == {(fund("new").group, "train")}
    before = placed()
    reassign_folds(lambda: None)
    assert placed() == before


def test_new_houses_get_the_folds_that_keep_the_whole_corpus_in_balance(twelve_houses, imported):
    for house in ("Maple", "Nutmeg", "Olive", "Pine"):
        imported(HEADER, row(f"{house}-1", house), row(f"{house}-2", house))
    assert Fund.objects.filter(fold="test").count() == 32 / 4
