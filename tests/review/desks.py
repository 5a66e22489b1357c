"""A desk without a browser: it sends what the desk's script sends."""

import json
import re
from dataclasses import dataclass
from html import unescape
from uuid import uuid4

from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.corpus.models import Document, Fund, Label
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import run_jobs

ASSET = "Asset class"


@dataclass
class Card:
    fund: Fund
    queue: str
    html: str
    rows: dict
    """What the script is given for each taxonomy, by its name."""

    @property
    def is_blind(self):
        telling = ("label", "source", "suggested", "passages", "opinions", "flags")
        return "data-evidence" not in self.html and not any(
            any(row[part] for part in telling) or any(any(option[2:]) for option in row["options"])
            for row in self.rows.values()
        )


class Desk:
    def __init__(self, client):
        self.client = client

    def post(self, path, **message):
        return self.client.post(
            f"/review/{path}/", message, "application/json", headers={"Accept": "application/json"}
        )

    def next_card(self, queue="unsure", **message):
        response = self.post("cards", queue=queue, **message)
        assert response.status_code == 200, response.text
        if found := re.search(
            r'data-fund="(\d+)" data-document="\d+" data-queue="(\S+)"', response.text
        ):
            rows = json.loads(unescape(re.search(r'data-rows="(.*?)"', response.text)[1]))
            named = {Taxonomy.objects.get(pk=row["taxonomy"]).name: row for row in rows}
            return Card(Fund.objects.get(pk=found[1]), found[2], unescape(response.text), named)
        return None

    def message(self, card, classes=None, action="confirm", **more):
        """`classes` are names, by the name of their taxonomy."""
        answers = []
        for name, category in (classes or {}).items():
            taxonomy = get_taxonomy(name)
            label = Label.objects.filter(fund=card.fund, taxonomy=taxonomy).first()
            answers.append(
                {
                    "fund": card.fund.pk,
                    "taxonomy": taxonomy.pk,
                    "category": taxonomy.rules.find(category) or category,
                    "revision": label.revision if label else 0,
                }
            )
        seen = {"queue": card.queue, "fund": card.fund.pk, "document": card.fund.policy_id}
        return {"token": uuid4().hex[:24], "action": action, "answers": answers, **seen, **more}

    def save(self, *args, **more):
        message = self.message(*args, **more)
        response = self.post("save", **message)
        assert response.status_code in (202, 204), response.text
        return message["token"]

    def whole(self, queue):
        """The ids of a queue's funds, in the order that the desk shows them."""
        ids = []
        while card := self.next_card(queue, holding=ids):
            ids.append(card.fund.pk)
        return ids


def catch_up():
    run_jobs(skip=["runs.definitions.suggest"])


def switch_on(precision=0.9):
    set_target_precision(taxonomy=get_taxonomy(ASSET), precision=precision, enabled=True)
    catch_up()


def give_new_text(fund, text):
    fund.policy = Document.objects.create(fund=fund, text=text, version=2, language="en")
    fund.changed_at = fund.policy.created_at
    fund.save()
