"""Setting up rules and reading their outcomes, as a user of the commands does."""

import csv
import json
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from stdnum import isin

from kiidweb.corpus.models import Fund
from kiidweb.corpus.services.corrections import correct_attribute
from tests.releases.steps import command

MASTER = isin.from_natid("LU", "1")
FUNDS = f"""fund_id,isin,name,company,policy,stated,hedged,master_isin,equity_max
A,{MASTER},Alpha,Acme,The fund buys shares of firms. It favours gold miners.,Actions euro,no,,100
AH,,Alpha,Acme,The fund buys shares of firms. It favours gold miners.,Actions euro,yes,,100
B,,Beta,Bell,The fund lends to states for many years.,Obligations,no,,0
F,,Feeder,Cole,The fund puts all its money into another fund.,,no,{MASTER},
M,,Mix,Dale,The fund holds some shares and many bonds.,Mixte,no,,30
"""
RULES = """rule,taxonomy,class,stated,hedged,equity_max,asset,policy
Feeders,asset,(master),,,,,
Stated equity,asset,Equity,Actions*,,,,
Stated bond,asset,Bond,Obligations*,,,,
Stated mixed,asset,Mixed,Mixte,,,,
Hedged class,hedging,Hedged,,yes,,,
Other classes,hedging,Unhedged,,,,,
Few shares,profile,Cautious,,,0..35,Mixed,
Gold,sector,Gold,,,,Equity,gold miners; silver
"""
CATEGORIES = """category,asset,hedging,profile
Equity funds,Equity,Unhedged,
Hedged equity funds,Equity,Hedged,
Short bonds,Bond,,
Long bonds,Bond,,
Mixed funds,Mixed,,
Cautious funds,Mixed,,Cautious
"""


@contextmanager
def _no_suggestions():
    """These commands end by suggesting classes from their names, which takes seconds."""
    importing = import_module("kiidweb.transfer.management.commands.import")
    with (
        patch.object(importing, "suggest_without_labels_now"),
        patch("kiidweb.workshop.management.taxonomy_actions.refit_if_needed"),
    ):
        yield


def with_file(text, *arguments, name="sheet.csv"):
    """Run a command with a file of this text where `...` stands."""
    with TemporaryDirectory() as folder, _no_suggestions():
        (path := Path(folder) / name).write_text(text, encoding="utf-8")
        return json.loads(command(*(path if a is ... else a for a in arguments), "--json"))


def import_funds(text, *flags):
    kept = {"stated", "hedged", "master_isin", "equity_max", "size"}
    attributes = [heading for heading in text.splitlines()[0].split(",") if heading in kept]
    return with_file(text, "import", ..., *(f"--keep={each}" for each in attributes), *flags)


def load_rules(text, *flags):
    return with_file(text, "rules", "load", ..., *flags)


def load_categories(text, *flags):
    return with_file(text, "taxonomy", "categories", "category", ..., *flags)


def exported():
    with TemporaryDirectory() as folder:
        command("export", path := Path(folder) / "export.csv")
        return path.read_text(encoding="utf-8-sig")


def column(heading):
    """The export's column, by share class id."""
    return {row["fund_id"]: row[heading] for row in csv.DictReader(exported().splitlines(True))}


def fund(code):
    return Fund.every.get(share_classes__code=code)


def correct(code, name, text, by):
    correct_attribute(fund=fund(code), code=code, name=name, text=text, by=by)
