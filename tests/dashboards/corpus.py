"""A corpus small enough to score by hand, and runs whose held-out answers a test dictates.

Each fold has four houses, and each house a Growth, a Blend and a Value fund. "test Value 2" is the
Value fund of the test fold's third house. The fourth house of each fold writes in Italian.
"""

import re
from dataclasses import replace
from html import unescape
from itertools import product
from unittest.mock import patch

import numpy as np

from classifier.recipes.quick import Quick
from kiidweb.corpus.models import Fund
from kiidweb.runs.services.runs import start_run
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, edit, run_jobs

CLASSES = {"Growth": "Growth", "Blend": "Growth & value", "Value": "Value"}
MISTAKES = {
    "test Growth 0": ("Value", 0.65),
    "test Growth 1": ("Value", 0.99),
    "test Value 3": ("Blend", 0.55),
    "train Value 0": ("Growth", 0.85),
}


def add_style_funds():
    rows = [
        {
            "fund_id": f"00{number}",
            "name": f"{fold} {word} {house}",
            "company": f"{fold}{house} Partners",
            "policy": f"Buys {word} shares, the {number}th way." + " More." * 300 * (house == 1),
            "language": "it" if house == 3 else "en",
            "style": CLASSES[word],
        }
        for number, (fold, house, word) in enumerate(
            product(("train", "validation", "test"), range(4), CLASSES)
        )
    ]
    add_funds(rows)
    for fold in ("train", "validation", "test"):
        Fund.objects.filter(name__startswith=fold).update(fold=fold)
    edit("style", edits.Link(("Growth", "Growth & value")))
    edit("style", edits.Link(("Growth & value", "Value")))
    return get_taxonomy("style")


def train(mistakes, details=None, **settings):
    """A real run of `quick`, but right and 95% sure of every held-out fund not in `mistakes`."""
    rules, fit = get_taxonomy("style").rules, Quick.fit

    def dictated(recipe, data, work):
        [(key, target)] = data.targets.items()
        chances = np.zeros((len(data), len(target.classes)), dtype=np.float32)
        for row, name in enumerate(data.texts.names):
            word, sure = mistakes.get(name, (name.split()[1], 0.95))
            chances[row] = (1 - sure) / (len(target.classes) - 1)
            chances[row, target.classes.index(rules.find(CLASSES[word]))] = sure
        return replace(fit(recipe, data, work), held_out={key: chances}, details=details or {})

    run = start_run(recipe=Quick(**settings), taxonomies=[get_taxonomy("style")], by=None)
    with patch.object(Quick, "fit", dictated):
        run_jobs(skip=["runs.refresh"])
    return run.fits.get()


def fund(name):
    return Fund.every.get(name=name)


def text_of(response):
    assert response.status_code == 200, response.text
    main = re.sub(r"<script.*?</script>", "", response.text.split("<main")[-1], flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", main)).split())


def funds_on(response):
    """The names of the funds that a page lists, in order."""
    return re.findall(r"(?:train|validation|test) (?:Growth|Blend|Value) \d", text_of(response))


def link_on(response, text):
    return unescape(re.search(rf'href="([^"]+)"[^>]*>{re.escape(text)}</a>', response.text)[1])
