"""Work out what an import would change, without changing anything."""

from collections import defaultdict

from kiidweb.core.spelling import spelling_key
from kiidweb.transfer.imports.changes import changes_of
from kiidweb.transfer.imports.columns import label_columns, stored_columns
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund, PlannedShareClass
from kiidweb.transfer.imports.grouping import FundFinder, is_loose, pdf_sign, update_fund
from kiidweb.transfer.imports.identity import identify
from kiidweb.transfer.imports.memory import Memory
from kiidweb.transfer.imports.policy_facts import add_policy_facts
from kiidweb.transfer.imports.precedence import list_once
from kiidweb.transfer.imports.questions import list_questions, set_aside
from kiidweb.transfer.imports.sources import Contents
from kiidweb.transfer.imports.stored import StoredFund, StoredFunds, load_details


def make_plan(contents: Contents) -> ImportPlan:
    every = label_columns(contents.label_columns, contents.records)
    by_heading = {heading: column for heading, column in every.items() if not column.is_archived}
    names = dict.fromkeys(name for record in contents.records for name in record.attributes)
    in_order = [name for name in contents.attribute_columns if name in names]
    stored = StoredFunds()
    plan = ImportPlan(
        stored=stored,
        memory=Memory(stored),
        columns=stored_columns() | {column.key: column for column in by_heading.values()},
        attributes={spelling_key(name): name for name in (*in_order, *names)},
        archived=[column.name for column in every.values() if column.is_archived],
        rejections=list(contents.rejections),
    )
    identify(plan, contents.records, by_heading)
    questions = set_aside(plan)
    _make_drafts(plan)
    list_questions(plan, questions)
    add_policy_facts(plan)
    for entry in plan.entries:
        if not (known := entry.share_class):
            plan.outcomes["created"] += 1
        else:
            plan.outcomes[
                "updated" if any(changes_of(plan, known.fund, entry)) else "unchanged"
            ] += 1
    plan.rejections.sort(key=lambda rejection: (rejection.file, rejection.row))
    plan.withheld.sort(key=lambda each: (each.record.file, each.record.row))
    plan.listed = list_once(plan.withheld)
    return plan


def _make_drafts(plan: ImportPlan) -> None:
    known: dict[StoredFund, list[PlannedShareClass]] = defaultdict(list)
    for entry in plan.entries:
        if entry.share_class:
            known[entry.share_class.fund].append(entry)
    load_details(known)
    loose = [known.pop(fund)[0] for fund in list(known) if is_loose(fund, known[fund])]
    homeless = [*loose, *(entry for entry in plan.entries if not entry.share_class)]

    homes = FundFinder(plan)
    texts = {digest for entry in homeless for digest in entry.digests.values()}
    # Take the keys before any values are withheld, so that a new row still matches the rows of its
    # fund's other share classes.
    signs = {
        entry: homes.signs(entry)
        for entries in known.values()
        for entry in entries
        if not texts.isdisjoint(entry.digests.values())
    }
    for fund, entries in known.items():
        update_fund(plan, fund, entries)

    sources = {entry.record.source for entry in homeless}
    alike = dict.fromkeys(plan.stored.with_texts(texts))
    alike |= dict.fromkeys(_namesakes(plan, homeless))
    others = [fund for fund in alike if fund not in known]
    load_details(others)
    for draft in (*plan.drafts, *map(PlannedFund, others)):
        homes.offer(draft, (sign for entry in draft.entries for sign in signs.get(entry, ())))
        if draft.origin in alike or not texts.isdisjoint(draft.digests.values()):
            homes.offer(draft, homes.stored_signs(draft, sources))
    for entry in homeless:
        homes.place(entry)


def _namesakes(plan: ImportPlan, homeless: list[PlannedShareClass]) -> list[StoredFund]:
    """Return the stored funds with the same house and name as a PDF's new share class."""
    signs = {
        pdf_sign(e.house, e.name) for e in homeless if any(t.original for t in e.texts.values())
    }
    return [
        fund
        for fund in plan.stored.of_houses({house for house, _ in signs})
        if any(pdf_sign(fund.house, each.name) in signs for each in fund.classes)
    ]
