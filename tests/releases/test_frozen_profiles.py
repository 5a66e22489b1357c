"""A client's past file never changes, and its difference compares what it received."""

import pytest
from django.core.management import CommandError

from kiidweb.corpus.models import ClientProfile, Release
from kiidweb.taxonomy import edits, structure
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.workshop.services import preview_action
from tests.builders import edit, set_label
from tests.releases.steps import (
    HEADER,
    command,
    file_of,
    fund,
    isin_of,
    release,
    row,
    rows_in,
    set_client,
    written,
)


@pytest.fixture(autouse=True)
def three(imported):
    rows = (row(1, "Equity", "Small"), row(2, "Equity", "Mid"), row(3, "Bond", "Large"))
    imported(HEADER, *rows, flags=["--label", "asset", "--label", "size"])
    edit("asset", structure.Describe("Equity", code="EQ", names={"it": "Azioni"}))


def of_banca(name):
    return written("export", name, ..., "--client", "Banca")


def difference_of_banca(old, new):
    return written("diff", old, new, "--output", ..., "--client", "Banca")


def test_editing_or_removing_a_client_leaves_its_past_file_under_the_same_link(signed_in):
    set_client("Banca", [1, 2], "--language", "it")
    january = release("create", "January")["id"]
    link = f"/releases/{january}/file/?format=csv&client={ClientProfile.objects.get().pk}"
    set_client("Banca", [3], "--language", "", "--taxonomy", "size")
    first = of_banca("January")
    assert [(own["fund_id"], own["asset"]) for own in rows_in(first)] == [
        ("F1", "Azioni"),
        ("F2", "Azioni"),
    ]
    command("client", "remove", "Banca")
    release("create", "February")
    assert "Banca" not in command("client", "list")
    assert of_banca("January") == first == signed_in("manager").get(link).getvalue()
    with pytest.raises(CommandError, match="never given the release “February”"):
        of_banca("February")

    set_client("Banca", [1])
    assert of_banca("January") == first
    assert [own["fund_id"] for own in rows_in(of_banca("February"))] == ["F1"]


def test_a_later_client_gets_an_old_release_which_is_then_frozen_too(signed_in):
    page = f"/releases/{release('create', 'January')['id']}/"
    set_client("Banca", [1])
    assert "Not downloaded yet" in signed_in("manager").get(page).text
    set_client("Banca", [2])
    assert list(file_of("January", "--client", "Banca")) == ["F2"]
    set_client("Banca", [3])
    assert list(file_of("January", "--client", "Banca")) == ["F2"]
    assert "First downloaded on" in signed_in("manager").get(page).text


def test_a_clients_difference_compares_the_two_files_that_it_received(signed_in, user):
    set_client("Banca", [1, 2], "--taxonomy", "asset")
    release("create", "January")
    set_client("Banca", [2, 3], "--style", "codes", "--taxonomy", "asset")
    set_label(fund(2), "size", "Large", by=user("analyst"))
    release("create", "February")
    first = difference_of_banca("January", "February")
    assert [(c["name"], c["before"], c["after"], c["explanation"]) for c in rows_in(first)] == [
        ("Fund 2", "Equity", "EQ", "You now receive other taxonomies, codes or names."),
        ("Fund 3", "", "Bond", "The ISIN was added to your list."),
        ("Fund 1", "Equity", "", "The ISIN was taken off your list."),
    ]
    set_client("Banca", [1])
    assert difference_of_banca("January", "February") == first

    new, old = Release.objects.all()
    asked = {"old": old.pk, "new": new.pk, "client": ClientProfile.objects.get().pk}
    page = signed_in("manager").get("/releases/difference/", asked | {"q": isin_of(3).lower()})
    assert "added to your list" in page.text
    assert "Fund 1" not in page.text


def test_a_class_without_the_clients_code_is_warned_of_before_it_is_delivered():
    for name, code in (("Small", "010"), ("Mid", "020"), ("Large", "030")):
        edit("size", structure.Describe(name, code=code))
    set_client("Banca", [2], "--style", "codes")
    set_client("Cassa", [3], "--style", "codes", "--taxonomy", "size")
    assert release("create", "January", "--dry-run")["no wording"] == 0  # Neither gets a Bond.

    merge = edits.Merge(("Mid", "Small"), "Mid and smid")
    warning = "There is no code for “Mid and smid”, so Banca would get our own wording instead."
    assert warning in preview_action(get_taxonomy("size"), merge).warnings
    edit("size", merge)
    listed = rows_in(written("create", "January", "--dry-run", "--output", ...))
    assert [(each["fund_id"], each["detail"]) for each in listed] == [("F2", warning)]
