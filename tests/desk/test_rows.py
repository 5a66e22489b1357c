import pytest

from kiidweb.desk.selectors.rows import CardQuestion
from kiidweb.runs.selectors.suggestions import Suggested
from tests.builders import add_taxonomy


@pytest.mark.parametrize(
    ("confidence", "from_definition", "status"),
    [(0.85, True, "pick one"), (0.55, False, "weak guess: pick one")],
)
def test_only_an_unsure_suggestion_is_called_weak(db, confidence, from_definition, status):
    asset = add_taxonomy("asset", "Equity", "Bond")
    suggested = Suggested(asset.rules.resolve("bond"), confidence, [], from_definition)
    question = CardQuestion(asset, suggested=suggested)
    assert (question.status, question.preselected) == (status, None)
