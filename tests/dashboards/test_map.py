import numpy as np
import pytest
from django.urls import reverse
from playwright.sync_api import expect
from scipy.special import softmax
from sklearn.decomposition import PCA

from kiidweb.core.charts import Chart
from kiidweb.corpus.models import Fund
from kiidweb.dashboards import fund_map
from kiidweb.dashboards.fund_map import principal_components
from tests.dashboards.corpus import fund

WHERE_IS = """(id) => {
  const map = document.querySelector("fund-map");
  const box = map.querySelector("canvas").getBoundingClientRect();
  const [x, y] = map.placeOf(JSON.parse(map.querySelector("script").textContent).ids.indexOf(id));
  return [box.x + x, box.y + y];
}"""


def test_the_map_is_scikit_learns_pca_of_the_log_odds():
    logits = np.random.default_rng(0).normal(size=(50, 4)) * [0.5, 1, 1.5, 2]
    expected = PCA(2).fit_transform(logits - logits.mean(axis=1, keepdims=True))
    found = principal_components(softmax(logits, axis=1))
    assert abs(found) == pytest.approx(abs(expected))


def test_two_classes_do_not_collapse_to_a_line():
    logits = np.random.default_rng(0).normal(size=(50, 2))
    assert principal_components(softmax(logits, axis=1)).std(axis=0).min() > 0.5


def test_a_class_that_one_fold_never_learned_does_not_set_that_fold_apart():
    chances = np.array([[0.9, 0.09, 0.01], [0.09, 0.9, 0.01], [0.9, 0.1, 0], [0.1, 0.9, 0]])
    sides = np.sign(principal_components(chances)[:, 0])
    assert sides[0] == sides[2] != sides[1] == sides[3]


def test_a_crowded_map_says_that_it_is_thinned(graded, signed_in, monkeypatch):
    monkeypatch.setattr(fund_map, "MOST_POINTS", 9)
    drawn = signed_in("manager").get(reverse("dashboards:map")).context["map"]
    assert drawn.title.startswith("9 of 36 ")
    assert [found.funds for found in drawn.classes] == [3, 3, 3]


def test_a_figure_holds_text_as_text_and_only_numbers_that_json_has():
    trace = {"name": "<b>A</b>\n&", "y": np.array([1, np.nan]), "customdata": ["/?a=1&b=2"]}
    assert Chart("Title", [trace]).figure["data"] == [
        {"name": "&lt;b&gt;A&lt;/b&gt;<br>&amp;", "y": [1, None], "customdata": ["/?a=1&b=2"]}
    ]


def test_hovering_shows_a_fund_and_after_a_zoom_clicking_opens_it(graded, page_as):
    stray, name = fund("test Growth 1"), "<b>Q&A</b> %{x}"
    Fund.objects.filter(pk=stray.pk).update(name=name)
    page = page_as("manager")
    page.goto(reverse("dashboards:map"))
    expect(page.locator(".legend")).to_contain_text("Growth & value (12)")
    page.get_by_role("button", name="Zoom out").click()
    x, y = page.evaluate(WHERE_IS, stray.pk)
    page.mouse.move(x, y, steps=3)
    expect(page.locator(".tip")).to_contain_text(name)
    page.mouse.move(x - 30, y - 30)
    page.mouse.down()
    page.mouse.move(x + 30, y + 30)
    page.mouse.up()
    box = page.locator("canvas").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert page.evaluate(WHERE_IS, stray.pk) == pytest.approx(middle, abs=20)
    page.mouse.click(*page.evaluate(WHERE_IS, stray.pk))
    page.wait_for_url(f"**{stray.get_absolute_url()}")
