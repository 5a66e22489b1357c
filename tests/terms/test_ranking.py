import json
from io import StringIO

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from classifier.terms.recipes import RECIPES
from kiidweb.terms.forms import RECIPE_CHOICES
from kiidweb.terms.models import TermModel
from kiidweb.terms.services.glossary import add_concept

ROWS = [
    f"{kind} {noun},{concept}"
    for kind in ("Inflation", "Dollar", "Gold", "Interest Rate", "Euro")
    for noun, concept in (("Bond", "Bonds"), ("Future", "Future"), ("Swap", "Swap"))
]


@pytest.fixture
def terms(db, tmp_path):
    def run(*arguments, rows=None):
        if rows:
            (tmp_path / "terms.csv").write_text("\n".join(["term,label", *rows]))
            arguments = (*arguments, str(tmp_path / "terms.csv"))
        call_command("terms", *arguments, "--json", stdout=(output := StringIO()))
        return json.loads(output.getvalue())

    return run


def best(result):
    return [ranked["ranking"][0]["concept"] for ranked in result["terms"]]


def test_every_recipe_is_on_offer():
    assert [name for name, _ in RECIPE_CHOICES] == list(RECIPES)


def test_the_command_imports_trains_ranks_and_evaluates(terms):
    assert terms("import", rows=ROWS)["created"] == 15
    assert terms("train") == {"recipe": "blend", "terms": 15, "concepts": 10}
    assert best(terms("rank", "Single Name Bond Future", "IRS")) == ["Future", "Swap"]
    scores = terms("evaluate", rows=["Junk Bond,Bonds", "Oil Swap,Unheard of"])
    assert (scores["accuracy"], scores["mean_rank"], scores["in_folds"]) == (0.5, 2.5, 0)


def test_a_term_is_never_scored_by_a_model_that_learned_it(terms):
    terms("import", rows=[*ROWS, "Zork,Funds"])
    assert best(terms("rank", "Zork")) == ["Funds"]
    scores = terms("evaluate", rows=["zork,Funds"])
    assert (scores["accuracy"], scores["in_folds"]) == (0, 1)


def test_with_an_empty_glossary_a_file_is_cross_validated(terms):
    scores = terms("evaluate", rows=[*ROWS, "Gold bond,Swap"])
    assert (scores["terms"], scores["in_folds"], len(scores["left_out"])) == (15, 15, 1)
    assert scores["accuracy"] > 0.8


def test_a_new_concept_is_ranked_at_once_and_old_models_are_dropped(terms):
    terms("train")
    first = TermModel.objects.get().weights_file
    terms("import", rows=ROWS)
    terms("rank", "Bitcoin")
    add_concept(name="Crypto", definition="Digital coins and tokens, such as bitcoin.")
    assert best(terms("rank", "Bitcoin token")) == ["Crypto"]
    assert TermModel.objects.count() == 2 and not default_storage.exists(first)


def test_a_siamese_model_stays_in_use_while_the_glossary_grows(terms):
    with pytest.raises(CommandError, match="nothing to train on"):
        terms("train", "--recipe", "siamese")
    terms("import", rows=ROWS)
    terms("train", "--recipe", "siamese", "--epochs", "1")
    terms("import", rows=["Bitcoin,Crypto"])
    ranking = terms("rank", "Yen Swap")["terms"][0]["ranking"]
    assert (ranking[0]["concept"], len(ranking)) == ("Swap", 11)
    assert TermModel.objects.get().recipe == "siamese"


def test_the_api_covers_a_term_s_life(api, worker):
    expert, analyst, manager = api("expert"), api("analyst"), api("manager")
    file = SimpleUploadedFile("terms.csv", b"term;concept\nCDS;Swap\ncds;Bonds")
    report = expert.post("/api/terms/import/", {"file": file}, format="multipart").json()
    assert (report["created"], report["conflicts"][0]["row"]) == (1, 3)
    assert analyst.post("/api/concepts/", {"name": "Loans"}).status_code == 403
    assert expert.post("/api/concepts/", {"name": "Loans/credit"}).status_code == 201
    assert expert.put("/api/concepts/Loans/credit/", {"definition": "Debt."}).status_code == 200

    term = analyst.post("/api/terms/", {"text": "Bank loan"}).json()
    url, decision = f"/api/terms/{term['id']}", {"concept": "Loans/credit", "seen_revision": 0}
    assert manager.post(f"{url}/decide/", decision).status_code == 403
    assert analyst.post(f"{url}/decide/", decision).json()["revision"] == 1
    assert expert.post(f"{url}/decide/", decision).status_code == 409
    assert analyst.post("/api/terms/undo/").json()["concept"] == ""
    history = manager.get(f"{url}/history/").json()
    assert [(e["kind"], e["by"]) for e in history] == [("undo", "analyst"), ("review", "analyst")]

    answer = manager.post("/api/terms/rank/", {"terms": ["Put option"]})
    result = answer.json()
    while answer.status_code == 202 and not result.get("terms"):
        job = manager.get(answer["Location"]).json()
        assert not job["error"]
        result = job["result"] or {}
    assert best(result) == ["Option"]
