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

WHERE_IS = """(path) => {
  const plot = document.querySelector(".js-plotly-plot"), box = plot.getBoundingClientRect();
  const trace = plot.data.find((trace) => trace.customdata.includes(path));
  const at = trace.customdata.indexOf(path), { xaxis, yaxis } = plot._fullLayout;
  return [box.x + xaxis._offset + xaxis.d2p(trace.x[at]),
          box.y + yaxis._offset + yaxis.d2p(trace.y[at])];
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
    chart = signed_in("manager").get(reverse("dashboards:map")).context["chart"]
    assert chart.title.startswith("9 of 36 ")
    assert [len(trace["x"]) for trace in chart.traces] == [3, 3, 3]


def test_a_figure_holds_text_as_text_and_only_numbers_that_json_has():
    trace = {"name": "<b>A</b>\n&", "y": np.array([1, np.nan]), "customdata": ["/?a=1&b=2"]}
    assert Chart("Title", [trace]).figure["data"] == [
        {"name": "&lt;b&gt;A&lt;/b&gt;<br>&amp;", "y": [1, None], "customdata": ["/?a=1&b=2"]}
    ]


def test_hovering_shows_a_fund_and_clicking_opens_it(graded, page_as):
    stray, name = fund("test Growth 1"), "<b>Q&A</b> %{x}"
    Fund.objects.filter(pk=stray.pk).update(name=name)
    page = page_as("manager")
    page.goto(reverse("dashboards:map"))
    expect(page.locator(".legend")).to_contain_text("Growth & value (12)")
    place = page.evaluate(WHERE_IS, stray.get_absolute_url())
    page.mouse.move(*place, steps=3)
    expect(page.locator(".hovertext")).to_contain_text(name)
    page.mouse.click(*place)
    page.wait_for_url(f"**{stray.get_absolute_url()}")
