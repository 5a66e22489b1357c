"""Training and suggestions under conditions, parents, several classes and splits."""

import pytest

from classifier.dataset import Texts
from classifier.evidence import ClassClaim
from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule, candidates
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import contradicting, ground_truth, in_split
from kiidweb.corpus.selectors.outcomes import open_in
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.evidence import telling_words
from kiidweb.runs.selectors.fits import active_fit, active_fits, current_held_out
from kiidweb.runs.selectors.ruled import ruled_suggestions
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.runs.services.predictions import classify
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.taxonomy.structure import AllowSeveral, SetParent, Split, When
from tests.builders import add_funds, add_taxonomy, demo_rows, edit, label_of, run_jobs, set_label

ASSET, SIZE = "Asset class", "Company size"
NO_ENCODER = ["runs.definitions.suggest"]


def demo(*columns):
    return [{c: row[c] for c in ("name", "company", "policy", *columns)} for row in demo_rows()]


def test_a_model_learns_and_suggests_only_where_its_taxonomy_applies(db):
    funds = add_funds(demo(ASSET, SIZE))
    bond = next(fund for fund in funds if label_of(fund, ASSET) == "Bond")
    set_label(bond, SIZE, "Small cap")
    run_jobs(skip=NO_ENCODER)
    asset_scores = active_fit(get_taxonomy(ASSET)).scores
    edit(SIZE, When({ASSET: ["Equity"]}, "Not applicable"))
    run_jobs(skip=NO_ENCODER)

    size, equities = get_taxonomy(SIZE), {f.pk for f in funds if label_of(f, ASSET) == "Equity"}
    assert set(ground_truth(size)) == set(current_held_out(size).ids) == equities
    assert "notapplicable" not in active_fit(size).classes
    assert active_fit(get_taxonomy(ASSET)).scores == asset_scores
    assert [label.fund for label in contradicting(size)] == [bond]
    assert Fund.objects.filter(open_in(size)).count() == 100
    with pytest.raises(Refused, match="applies only where Asset class is Equity"):
        set_label(bond, SIZE, "Mid cap")

    reader = Reader()
    ruled = ruled_suggestions(reader, reader.of_funds([bond.pk]))[bond.pk, size.pk]
    assert (ruled.category.name, ruled.confidence) == ("Not applicable", 1)
    found = classify(Texts([bond.name], [bond.policy.text], ["en"]))
    [asset], [its_size] = found[get_taxonomy(ASSET)], found[size]
    assert (its_size.category.name, its_size.confidence) == ("Not applicable", asset.confidence)
    assert its_size.ruled_by == get_taxonomy(ASSET).pk


def test_several_classes_are_learned_scored_explained_and_accepted(db):
    rows, truth = demo(), []
    for n, row in enumerate(rows):
        themes = [theme for theme, every in (("Water", 2), ("Solar", 3)) if n % every == 0]
        row["policy"] = row["policy"][:120] + "".join(
            f" It backs {t} firms, {t} only." for t in themes
        )
        truth.append("; ".join(themes) or "(none)")
        row["themes"] = truth[-1] if n < 270 else ""
    funds = add_funds(rows)
    edit("themes", AllowSeveral())
    run_jobs()

    themes = get_taxonomy("themes")
    found = suggestions_for([fund.pk for fund in funds], active_fits())
    assert [found[fund.pk, themes.pk].category.name for fund in funds[270:]] == truth[270:]
    assert set(current_held_out(themes).class_scores()) == {"water", "solar"}
    cleared = dict(AcceptanceRule.of(themes, 0.9).cleared(list(candidates(themes))))
    assert {"solar;water", "(none)"} <= set(cleared.values())
    both, text = funds[270], funds[270].policy.text
    claim = ClassClaim(0, active_fit(themes), found[both.pk, themes.pk].category)
    marks = telling_words(Texts([both.name], [text], [""]), [claim])[claim]
    assert {"Water", "Solar"} <= {text[m.start : m.end] for m in marks if m.field == "policy"}


def test_the_funds_of_a_split_class_get_suggestions_among_the_new_ones(db):
    rows = demo(ASSET)
    truth = {row["name"]: row[ASSET] for row in rows}
    for row in rows:
        row[ASSET] = "Risky" if row[ASSET] in ("Equity", "Commodity") else row[ASSET]
    add_funds(rows)
    edit(ASSET, Split("Risky", ("Equity shares", "Commodity futures")))
    run_jobs()

    asset = get_taxonomy(ASSET)
    waiting = [label.fund for label in in_split(asset)]
    assert len(waiting) == 97 and label_of(waiting[0], ASSET) == "Risky"
    assert set(waiting) <= set(Fund.objects.filter(open_in(asset)))
    found = suggestions_for([fund.pk for fund in waiting], active_fits())
    names = {fund: found[fund.pk, asset.pk].category.name for fund in waiting}
    assert set(names.values()) == {"Equity shares", "Commodity futures"}
    assert sum(name.startswith(truth[fund.name]) for fund, name in names.items()) > 85
    set_label(waiting[0], ASSET, "Equity shares")
    assert in_split(asset).count() == 96


def test_a_model_that_is_unsure_between_siblings_names_their_parent(db):
    add_taxonomy("region", "Italy", "France", "Japan")
    edit("region", SetParent(("Italy", "France"), "Europe"))
    fit = Fit(taxonomy=get_taxonomy("region"))

    def parent(*shares):
        found = Suggested.of(list(zip(("italy", "france", "japan"), shares, strict=True)), fit)
        return found.parent and (found.parent.category.name, found.parent.confidence)

    assert parent(0.5, 0.45, 0.05) == ("Europe", 0.95)
    assert parent(0.5, 0.1, 0.4) is None
    assert parent(0.9, 0.1, 0) is None
