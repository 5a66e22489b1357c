"""No sequence of imports, edits and undos loses a person's work without listing it."""

import random

import pytest

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund, Regrouping, ShareClass
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.funds import correct_fund, set_archived
from kiidweb.corpus.services.regroupings import split_off_share_classes, undo_regrouping
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.selectors import applied_imports
from tests.builders import label_of, set_label
from tests.transfer.steps import fund, undo

STEPS = 30
CODES = ["1A", "1B", "1C", "2A", "2B"]
VALUES = {
    "company": ["Acme", "Zeta"],
    "policy": ["Buys gold.", "Buys oil."],
    "asset": ["Gold", "Oil", "Tin"],
    "TER": ["1", "2"],
}


def value_of(code, field):
    its = fund(code)
    fee = ShareClass.objects.get(code=code).attribute_values.first()
    return {
        "name": lambda: its.name,
        "company": lambda: its.house,
        "policy": lambda: its.document.text,
        "asset": lambda: label_of(its, "asset") or "",
        "TER": lambda: fee.text if fee else "",
        "archived": lambda: its.state == Fund.State.ARCHIVED,
    }[field]()


class Team:
    """Acts at random, and keeps its own record of what people did to each share class."""

    def __init__(self, seed, imported, person):
        self.random, self.imported, self.person = random.Random(seed), imported, person
        self.work = {}  # by share class and field
        self.apart = set()  # pairs that a person has split
        self.edits = 0

    def codes(self, **filters):
        return list(ShareClass.objects.filter(**filters).values_list("code", flat=True))

    def note(self, its, field, value):
        self.work |= {(code, field): value for code in self.codes(fund=its)}

    def import_a_file(self):
        fields = [field for field in VALUES if field == "policy" or self.random.random() < 0.8]
        rows = {}
        for family in "12":
            shared = {field: self.random.choice(VALUES[field]) for field in fields}
            for code in (c for c in CODES if c[0] == family and self.random.random() < 0.7):
                odd = self.random.choice(fields)
                own = {odd: self.random.choice(VALUES[odd])} if self.random.random() < 0.15 else {}
                rows[code] = shared | own
        lines = [
            f"{c},Fund {c[0]} Class {c[1]},{','.join(row.values())}" for c, row in rows.items()
        ]
        if not lines:
            return
        siblings = {code: self.codes(fund=fund(code)) for code in self.codes()}
        remarks = self.imported(",".join(["fund_id,name", *fields]), *lines)["remarks"]
        listed = " ".join(remark["reason"] for remark in remarks if remark["kind"] == "conflict")
        for (code, field), ours in self.work.items():
            if field in ("company", "asset", "TER") and rows.get(code, {}).get(field, ours) != ours:
                # A fund's conflict is listed once, under any of its share classes.
                codes = [code] if field == "TER" else siblings[code] + self.codes(fund=fund(code))
                assert any(f"of {c}: the file says “{rows[code][field]}”" in listed for c in codes)

    def undo_an_import(self):
        if applied_imports().count() > 1:
            undo({"import": applied_imports().first().pk})

    def correct(self):
        its, field = fund(self.random.choice(self.codes())), self.random.choice(["name", *VALUES])
        self.edits += 1
        value = str(100 + self.edits) if field == "TER" else f"Edit {self.edits}"
        if field == "asset":
            value = self.random.choice(["", *map(str, get_taxonomy("asset").rules.classes)])
            set_label(its, "asset", value, by=self.person)
        elif field == "TER":
            correct_attribute(fund=its, name="TER", text=value, by=self.person)
        else:
            change = {{"company": "house", "policy": "text"}.get(field, field): value}
            correct_fund(fund=its, seen_document=its.document.pk, by=self.person, **change)
        if field == "name":
            # It is the fund's, and share classes that leave take their own.
            self.work = {key: own for key, own in self.work.items() if key[0] != its.pk}
            self.work[its.pk, "fund name"] = value
        else:
            self.note(its, field, value)

    def archive(self):
        its = fund(self.random.choice(self.codes()))
        set_archived(fund=its, archived=True)
        self.note(its, "archived", True)

    def split(self):
        code = self.random.choice(self.codes())
        if others := set(self.codes(fund=fund(code))) - {code}:
            split_off_share_classes(fund=fund(code), codes=[code], by=self.person)
            self.apart |= {(code, other) for other in others}

    def undo_a_split(self):
        if not (split := Regrouping.objects.filter(undone=False).last()):
            return
        moved = self.codes(fund=split.target)
        try:
            undo_regrouping(regrouping=split, by=self.person)
        except Refused:
            return
        self.apart = {pair for pair in self.apart if not set(pair) & set(moved)}
        # They follow what people have since decided for the fund that they rejoin.
        stayed = next(code for code in self.codes(fund=split.source) if code not in moved)
        for code, field in [key for key in self.work if key[0] in moved and key[1] != "TER"]:
            self.work[code, field] = self.work.get((stayed, field), self.work[code, field])

    def check(self):
        codes = self.codes()
        for (owner, field), value in list(self.work.items()):
            if field == "fund name":
                assert Fund.every.get(pk=owner).name == value
            elif owner in codes:
                assert (owner, field, value_of(owner, field)) == (owner, field, value)
            else:
                # It came with an import that is undone, and the work stays on its fund.
                assert field != "TER"
                assert any(value_of(code, field) == value for code in codes)
                del self.work[owner, field]
        self.apart = {pair for pair in self.apart if set(pair) <= set(codes)}
        assert all(fund(one) != fund(other) for one, other in self.apart)
        assert not Fund.objects.filter(share_classes=None)


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_imports_edits_and_undos_loses_a_persons_work(imported, user, seed):
    imported(
        "fund_id,name,company,policy,asset,TER",
        *(f"1{c},Fund 1 Class {c},Acme,Buys gold.,Gold,1" for c in "AB"),
    )
    team = Team(seed, imported, user("expert"))
    actions = [team.import_a_file, team.correct, team.undo_an_import]
    actions += [team.split, team.undo_a_split, team.archive]
    for action in team.random.choices(actions, weights=[6, 6, 4, 2, 1, 0.5], k=STEPS):
        action()
        team.check()
