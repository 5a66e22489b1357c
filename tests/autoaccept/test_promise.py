"""What may be accepted unseen: only real decisions, on a record made on other houses."""

import pytest
from django.utils import timezone

from classifier.dataset import Texts
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule, candidates, clear_texts
from kiidweb.corpus.models import UNSTATED, Fund
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.services.predictions import classify
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import When
from tests.builders import add_funds, demo_rows, edit, run_jobs, set_label

pytestmark = pytest.mark.django_db(transaction=True)
ASSET, SIZE = "Asset class", "Company size"


def demo(*taxonomies):
    return [{c: row[c] for c in ("name", "company", "policy", *taxonomies)} for row in demo_rows()]


def learn():
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])


def cleared(name, precision=0.9):
    taxonomy = get_taxonomy(name)
    return dict(AcceptanceRule.of(taxonomy, precision).cleared(list(candidates(taxonomy))))


@pytest.mark.parametrize("house", ["Only House", ""])
def test_one_house_or_none_gets_nothing_accepted_and_is_told_why(house):
    add_funds([row | {"company": house} for row in demo(ASSET)])
    learn()
    assert "not been tested on other houses" in AcceptanceRule.of(get_taxonomy(ASSET), 0.9).why_not
    assert not cleared(ASSET)


def test_texts_like_those_that_did_not_say_are_held_back_and_enter_no_score(user):
    rows, vague = demo(ASSET), " Its holdings are at the sole discretion of the manager."
    unlabelled = [row for row in rows if not row[ASSET]]
    for row in unlabelled[::2]:
        row["policy"] += vague
    add_funds(rows)
    learn()
    asset = get_taxonomy(ASSET)
    funds = list(Fund.objects.filter(policy__text__endswith=vague).order_by("pk"))
    answered, others = funds[::2], {fund.pk for fund in funds[1::2]}
    before, fit = cleared(ASSET).keys(), active_fit(asset)
    assert len(before & others) > 10

    silent = [Decision(fund.pk, asset.pk, UNSTATED, 0) for fund in answered]
    record_labels(decisions=silent, by=user("analyst"))
    learn()
    assert len(cleared(ASSET).keys() & others) <= 0.2 * len(before & others)
    assert len(cleared(ASSET)) >= 0.8 * len(before - others - {fund.pk for fund in answered})
    assert (active_fit(asset).classes, active_fit(asset).scores) == (fit.classes, fit.scores)


def test_a_ruled_or_dependent_answer_is_no_safer_than_the_one_that_rules_it():
    add_funds(demo(ASSET, SIZE))
    edit(SIZE, When({ASSET: ["Equity"]}, "Not applicable"))
    learn()
    asset, size = get_taxonomy(ASSET), get_taxonomy(SIZE)
    for taxonomy in (asset, size):
        AutoAcceptPolicy.objects.create(taxonomy=taxonomy, precision=0.8, enabled=True)
    new = [row for row in demo_rows() if not row[ASSET]]
    texts = Texts([r["name"] for r in new], [r["policy"] for r in new], ["en"] * len(new))
    suggestions = classify(texts)
    auto = clear_texts(texts, suggestions)
    ruled = [row for row, suggested in enumerate(suggestions[size]) if suggested.ruled_by]
    assert [auto[size][row] for row in ruled] == [auto[asset][row] for row in ruled]
    assert sum(auto[size]) > sum(auto[size][row] for row in ruled) > 0

    assets, sizes = cleared(ASSET, 0.8), cleared(SIZE, 0.8)
    assert sizes
    assert {assets.get(pk) for pk in sizes} == {"equity"}
    bond = Fund.objects.get(pk=next(pk for pk, key in assets.items() if key == "bond"))
    set_label(bond, SIZE, "Small cap")
    assert bond.pk not in cleared(ASSET, 0.8)

    AutoAcceptPolicy.objects.filter(taxonomy=asset).update(paused_at=timezone.now())
    assert not any(any(column) for column in clear_texts(texts, suggestions).values())
    assert not cleared(SIZE, 0.8)
