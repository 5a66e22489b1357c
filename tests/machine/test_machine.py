"""Three users do random things, and the product must agree with a small model after each."""

import os
import random
import time
import traceback
from importlib import import_module
from itertools import count
from pkgutil import iter_modules

import pytest
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection

from kiidweb.corpus.services.methodology import load_file
from kiidweb.review.services.blind_checks import set_second_opinion_share
from tests.machine import operations
from tests.machine.invariants import INVARIANTS
from tests.machine.machine import Machine, NothingToDo
from tests.machine.model.taxonomies import NOT_APPLICABLE, Taxonomy
from tests.machine.operations.approvals import set_a_policy
from tests.machine.operations.imports import file_answers, import_answers

for module in iter_modules(operations.__path__):
    import_module(f"{operations.__name__}.{module.name}")

MINUTES = float(os.environ.get("MACHINE_MINUTES", "0"))
SEED = os.environ.get("MACHINE_SEED")
STEPS = 50
METHODOLOGY = b"""
format: 1
taxonomies:
  - name: asset
    classes:
      [equity, mixed, debt, {name: bond, parent: debt}, {name: convertible, parent: debt}]
  - name: size
    applies_when: {asset: [equity, mixed]}
    otherwise: inapplicable
    classes: [small, mid, large, inapplicable]
  - name: rating
    applies_when: {asset: [debt, mixed]}
    otherwise: inapplicable
    classes: [high, low, inapplicable]
"""
FUNDS = (("1A", "1B"), ("2A", "2B"), ("3A",), ("4A",), ("5A",))


@pytest.fixture(autouse=True)
def same_draws(db, settings):
    settings.SECRET_KEY = "The draws for approval and for the audit depend on this."


@pytest.mark.skipif(MINUTES, reason="MACHINE_MINUTES asks for the long run instead.")
@pytest.mark.parametrize("seed", [int(SEED)] if SEED else range(4))
def test_the_product_agrees_with_the_model_after_every_step(seed):
    if report := run(seed):
        pytest.fail(report, pytrace=False)


if MINUTES:

    def test_they_agree_for_as_long_as_was_asked(capsys):
        end, failed = time.monotonic() + 60 * MINUTES, []
        for seed in count(int(SEED or random.randrange(10**9))):
            report = run(seed)
            failed += [seed] if report else []
            with capsys.disabled():
                print(f"\n{report or f'Seed {seed} passed.'}", end="", flush=True)
            if time.monotonic() > end:
                break
            call_command("flush", interactive=False)
        assert not failed


def run(seed):
    """Returns the report of a failure, with the seed and the steps that led to it."""
    _restart_ids()
    random.seed(seed)  # The product draws its blind checks with this.
    machine = Machine(seed)
    try:
        _begin(machine)
        # Each run favours some operations, so that rare ones also come in a row.
        weights = {f: w * machine.choose([0.2, 1, 1, 3]) for f, w in operations.WEIGHTS.items()}
        for _ in range(STEPS):
            _step(machine, weights)
            for check in INVARIANTS:
                check(machine)
    except Exception:
        heading = f"Seed {seed} failed. Repeat it with MACHINE_SEED={seed}."
        return "\n".join([heading, *machine.steps, traceback.format_exc()])
    return None


def _restart_ids():
    """The draws depend on the funds' ids, so a seed needs the same ids each time."""
    sequences = connection.introspection.sequence_list()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_by_name_sql(no_style(), sequences):
            cursor.execute(statement)


def _begin(machine):
    load_file(content=METHODOLOGY, in_use={}, by=None)
    set_second_opinion_share(share=0.5)
    machine.model.taxonomies = {
        "asset": Taxonomy(
            dict.fromkeys(["equity", "mixed", "debt"], "") | {"bond": "debt", "convertible": "debt"}
        ),
        "size": _ruled_by_asset(["small", "mid", "large"], ("equity", "mixed")),
        "rating": _ruled_by_asset(["high", "low"], ("debt", "mixed")),
    }
    answers = {codes: file_answers(machine) if machine.happens(0.7) else {} for codes in FUNDS}
    names = {
        code: f"Fund {code[0]}" + f" Class {code[1]}" * (len(codes) > 1)
        for codes in FUNDS
        for code in codes
    }
    import_answers(machine, answers, names)
    for name in machine.model.taxonomies:
        set_a_policy(machine, name)


def _ruled_by_asset(classes, wanted):
    parents = dict.fromkeys([*classes, NOT_APPLICABLE], "")
    return Taxonomy(parents, ruling="asset", wanted=wanted, otherwise=NOT_APPLICABLE)


def _step(machine, weights):
    while True:
        (operation,) = machine.random.choices(list(weights), list(weights.values()))
        try:
            return operation(machine)
        except NothingToDo:
            continue
