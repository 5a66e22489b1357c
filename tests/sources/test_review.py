"""What the desk, the export and auto-accept make of another source."""

import pytest
from django.core.management import call_command

from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.corpus.models import Label
from kiidweb.sources.services.external import load_external
from kiidweb.sources.services.sources import allow_acceptance, remove_source
from kiidweb.sources.sheets import ExternalRow
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from tests.builders import add_funds, label_of, run_jobs
from tests.review.desks import Desk

AREAS = ("Asia", "Europe")


def catch_up():
    run_jobs(skip=["runs.refresh", "runs.definitions.suggest", "terms.index"])


def vendor_says(values):
    rows = [ExternalRow(n, f"F{n}", "", value) for n, value in values.items()]
    source = load_external(taxonomy=get_taxonomy("area"), name="Acme", rows=rows, by=None).source
    catch_up()
    return source


def test_a_disagreement_is_queued_until_decided_and_again_when_the_source_changes(signed_in):
    funds = add_funds([{"policy": f"Policy {a}.", "area": a} for a in (*AREAS, "Japan")])
    desk = Desk(signed_in("analyst"))
    vendor_says({1: "Europe", 2: "Europe"})
    assert desk.whole("disagreements") == [funds[0].pk]
    card = desk.next_card("disagreements")
    assert "Acme has “Europe” for area, but the label is “Asia”" in card.html
    assert card.rows["area"]["opinions"] == [["Acme (external)", "Europe", ""]]
    desk.save(card, {"area": "Asia"})
    vendor_says({1: "Europe"})
    desk = Desk(signed_in("analyst", "ben"))
    assert desk.whole("disagreements") == []
    vendor_says({1: "Japan"})
    assert desk.whole("disagreements") == [funds[0].pk]


def test_a_source_is_named_wherever_it_shows_and_an_export_of_it_imports_back(
    api, signed_in, tmp_path
):
    funds = add_funds([{"policy": f"Policy {area}.", "area": area} for area in AREAS])
    vendor_says({1: "Europe"})
    [said] = api("manager").get(f"/api/funds/{funds[0].pk}/").data["labels"][0]["other_suggestions"]
    assert said == {"name": "Europe", "source": "external", "source_name": "Acme", "evidence": ""}
    for url in (funds[0].get_absolute_url(), f"/funds/?taxonomy={get_taxonomy('area').pk}"):
        assert "Acme (external):</strong> Europe" in signed_in("manager").get(url).text
    call_command("export", file := str(tmp_path / "funds.csv"))
    assert "Acme (external): Europe" in (tmp_path / "funds.csv").read_text()
    call_command("import", file)
    assert [taxonomy.name for taxonomy in live_taxonomies()] == ["area"]
    assert label_of(funds[0], "area") == "Asia"


@pytest.mark.parametrize(("wrong", "accepted"), [(0, "Asia"), (20, None)])
def test_a_source_is_auto_accepted_only_when_allowed_and_on_its_own_record(
    db, tmp_path, wrong, accepted
):
    rows = [
        {"policy": f"Policy {n}.", "company": f"H{n % 9}", "area": AREAS[n % 2]} for n in range(90)
    ]
    new = [{"policy": "A new one."}, {"policy": "Un autre.", "language": "fr"}]
    *_, english, french = add_funds(rows + new)
    said = {n + 1: AREAS[(n + (n < wrong)) % 2] for n in range(90)}
    set_target_precision(taxonomy=get_taxonomy("area"), precision=0.9, enabled=True)
    source = vendor_says(said | {91: "Asia", 92: "Asia"})
    assert label_of(english, "area") is None

    allow_acceptance(source=source, allowed=True)
    catch_up()
    assert (label_of(english, "area"), label_of(french, "area")) == (accepted, None)
    reasons = Label.objects.filter(fund=english).values_list("event__reason", flat=True)
    assert list(reasons) == ["Accepted from Acme (external)."] * bool(accepted)
    call_command("export", str(file := tmp_path / "funds.csv"))
    assert ("area_accepted_from" in file.read_text()) == bool(accepted)
    assert (",Acme (external),live," in file.read_text()) == bool(accepted)
    remove_source(source=source)
    catch_up()
    assert label_of(english, "area") is None


def test_three_spellings_of_a_house_are_one_house_in_a_source_s_record(db):
    spellings = ["Alder", "Alder AM", "Alder (Luxembourg)"]
    rows = [
        {"policy": f"Policy {n}.", "company": spellings[n % 3], "area": AREAS[n % 2]}
        for n in range(90)
    ]
    others = [{"policy": f"Other {n}.", "company": f"H{n}"} for n in range(9)]
    *_, new = add_funds([*rows, *others, {"policy": "A new one."}])
    set_target_precision(taxonomy=get_taxonomy("area"), precision=0.9, enabled=True)
    source = vendor_says({n + 1: AREAS[n % 2] for n in range(90)} | {100: "Asia"})
    allow_acceptance(source=source, allowed=True)
    catch_up()
    assert label_of(new, "area") is None
