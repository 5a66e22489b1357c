"""Batches, questions, blind checks, releases, and switching an analyst off."""

from functools import partial

from kiidweb.accounts.services import change_user
from kiidweb.batches.services import assign_batch, create_batch, end_of_month
from kiidweb.corpus.selectors.releases import get_release
from kiidweb.desk.services.questions import answer_questions
from kiidweb.releases.selectors.files import Delivery
from kiidweb.releases.services.releases import request_release
from kiidweb.review.selectors.blind_checks import checks_for
from kiidweb.review.selectors.waiting import open_referrals
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.machine.machine import EXPERT, run_alone
from tests.machine.model import labels, teamwork
from tests.machine.operations import operation
from tests.machine.operations.labels import at_the_desk


@operation(2)
def make_a_batch(machine):
    funds = machine.some(machine.model.live_funds, 2)
    act = partial(
        create_batch,
        name=f"Batch {machine.next_action().number}",
        due=end_of_month(),
        fund_ids=[machine.fund_ids[fund] for fund in funds],
        by=machine.users[EXPERT],
    )
    expect = partial(teamwork.make_batch, funds=funds)
    machine.do("batch", EXPERT, machine.called(*funds), act, expect)


@operation(0.5)
def reassign_a_batch(machine):
    number, name = machine.choose(machine.model.batches).made_in, machine.choose(machine.team)
    act = partial(assign_batch, batch=machine.results[number], analysts=[machine.users[name]])
    machine.do("reassign", EXPERT, f"batch {number} to {name}", act, lambda model: None)


@operation(1)
def switch_an_analyst_off_or_on(machine):
    was_off = machine.model.switched_off
    name = was_off or machine.choose(["ann", "ben"])
    machine.do(
        *("switch on" if was_off else "switch off", EXPERT, name),
        partial(change_user, user=machine.users[name], role="analyst", is_active=bool(was_off)),
        lambda model: setattr(model, "switched_off", "" if was_off else name),
    )


@operation(1)
def ask_an_expert(machine):
    by, fund = machine.choose(machine.team), machine.choose(machine.model.live_funds)
    name = machine.choose(machine.model.taxonomies)
    machine.do(
        *("ask", by, f"{machine.called(fund)} {name}"),
        lambda: at_the_desk(machine, by, fund, {}, action="refer", taxonomy=get_taxonomy(name).pk),
        lambda model: teamwork.ask(model, fund, name),
    )


@operation(3)
def settle_a_question(machine):
    question = machine.choose(machine.model.open_questions())
    fund, name = question.fund, question.taxonomy
    asked = open_referrals().filter(fund=machine.fund_ids[fund], taxonomy__name=name).first()
    machine.do(
        *("settle", EXPERT, f"{machine.called(fund)} {name}"),
        lambda: answer_questions(question=asked, by=machine.users[EXPERT]),
        lambda model: teamwork.settle(model, fund, name),
    )


@operation(4)
def answer_a_blind_check(machine):
    by = machine.choose(machine.team)
    check = machine.choose(checks_for(machine.users[by]).order_by("fund", "taxonomy", "kind"))
    fund = next(number for number, pk in machine.fund_ids.items() if pk == check.fund_id)
    name = check.taxonomy.name
    answer = machine.choose(machine.model.taxonomies[name].live)
    if check.kind == "audit":
        kind, expect = "audit", partial(labels.save, fund=fund, answers={name: answer})
    else:
        kind = "second opinion"
        expect = partial(teamwork.give_second_opinion, fund=fund, name=name, answer=answer)
    act = partial(at_the_desk, machine, by, fund, {name: answer}, queue=check.kind)
    machine.do(kind, by, f"{machine.called(fund)} {name}: {answer!r}", act, expect)


def file_of(release_name):
    delivery = Delivery(get_release(release_name))
    return [delivery.header, *delivery.table()]


@operation(3)
def release(machine):
    name = f"Release {machine.next_action().number}"

    def act():
        run_alone(request_release(name=name, by=machine.users[EXPERT], here=True))
        return name, file_of(name)

    machine.do("release", EXPERT, "", act, teamwork.release)
