"""Preview an import, or apply it whole. These run in jobs."""

from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from kiidweb.core.bulk import delete_rows, insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Changeset, Fund
from kiidweb.corpus.services.labels import Decision, publish_labels, stage_labels
from kiidweb.corpus.signals import funds_changed
from kiidweb.jobs.progress import Progress
from kiidweb.taxonomy.services import publish_import, stage_taxonomy
from kiidweb.transfer.imports import edits, staging
from kiidweb.transfer.imports.folds import check_split
from kiidweb.transfer.imports.plans import Plan, make_plan
from kiidweb.transfer.imports.sources import Report, read_contents
from kiidweb.transfer.models import Import, Remark
from kiidweb.transfer.selectors import loaded_demo

NEW_TEXT = ("fund.policy", "fund.excerpt")


def write_preview(batch: Import, report: Report) -> Plan:
    """Make the plan, and write on the import what it comes to."""
    contents = read_contents(batch, lambda share, step: report(0.7 * share, step))
    report(0.7, "Comparing with the corpus")
    plan = make_plan(contents)
    if contents.records and not plan.entries and not any(r.texts for r in contents.records):
        raise Refused(
            "These funds are new, and no column is known to hold their policy. "
            "Choose one (--text on the command line)."
        )
    if batch.is_demo and plan.stored:
        raise Refused("The demo is never mixed with other funds, and there are some already.")
    if plan.outcomes["created"] and loaded_demo():
        raise Refused(
            "The demo is loaded, and your funds are never mixed with it. "
            "Remove it first, on the Import page or with `kiidweb demo remove`."
        )
    check_split(plan)
    _record(batch, plan, contents.notes)
    return plan


def apply_import(batch: Import, progress: Progress) -> None:
    """Plan afresh, since the corpus may have changed after the preview."""
    staging.clear_away()
    plan = write_preview(batch, progress.between(0, 0.35))
    try:
        changeset = _stage(batch, plan, progress)
        progress(0.9, "Publishing")
        with transaction.atomic():
            progress.confirm()
            _publish(batch, plan, changeset)
    finally:
        # A job that was handed to another worker must not clear away what that one is writing.
        if progress.row.exists():
            staging.clear_away()


def _stage(batch: Import, plan: Plan, progress: Progress) -> Changeset:
    changeset = Changeset.objects.create(kind=Changeset.Kind.IMPORT, by=batch.by)
    for column in plan.columns.values():
        stage_taxonomy(name=column.name)
    if not plan.outcomes["created"] and not plan.outcomes["updated"]:
        return changeset
    ids = staging.stage_funds(batch, plan, progress.between(0.35, 0.7))
    total = sum(len(draft.labels) for draft in plan.drafts) or 1

    def reported() -> Iterator[Decision]:
        for done, decision in enumerate(staging.decisions(plan, ids)):
            if done % 1000 == 0:
                progress(0.7 + 0.2 * min(done / total, 1), "Writing the labels")
            yield decision

    stage_labels(changeset=changeset, decisions=reported())
    return changeset


def _publish(batch: Import, plan: Plan, changeset: Changeset) -> None:
    batch.state, batch.applied_at = Import.State.APPLIED, timezone.now()
    if edits.make(batch.edits.all()) < batch.edits.count():
        raise Stale(
            "Some of these funds were edited meanwhile, so nothing was imported. Try again."
        )
    revised = batch.edits.filter(field__in=NEW_TEXT).exclude(before="").values("row")
    Fund.every.filter(pk__in=revised, changed_at=None).update(changed_at=batch.applied_at)

    for key, names in _new_classes(plan).items():
        column = plan.columns[key]
        taxonomy = stage_taxonomy(name=column.name)
        keys = publish_import(taxonomy=taxonomy, names=names, by=batch.by, why=batch.name)
        batch.new_classes[str(taxonomy.pk)] = keys
        if not column.existing:
            batch.new_taxonomies.append(taxonomy.pk)
    if batch.new_taxonomies or batch.edits.exists() or changeset.events.exists():
        publish_labels(changeset=changeset)
        batch.changeset = changeset
        transaction.on_commit(lambda: funds_changed.send(Import), robust=True)
    batch.save()


def _new_classes(plan: Plan) -> dict[str, list[str]]:
    """By taxonomy key. A class that only rejected rows name is not among them."""
    used = defaultdict(set)
    for draft in plan.drafts:
        for key, proposal in draft.labels.items():
            used[key].add(proposal.category)
    return {key: column.new_classes(used[key]) for key, column in plan.columns.items()}


def _record(batch: Import, plan: Plan, notes: list[str]) -> None:
    delete_rows(batch.remarks.all())
    remarks = [
        *((Remark.Kind.REJECTED, rejection, None) for rejection in plan.rejections),
        *((Remark.Kind.CONFLICT, conflict, fund.pk) for conflict, fund in plan.conflicts),
    ]
    insert_rows(
        Remark,
        ("batch", "kind", "file", "row", "reason", "fund"),
        ((batch.pk, kind.value, r.file, r.row or None, r.reason, pk) for kind, r, pk in remarks),
    )
    batch.counts = {
        **{outcome: plan.outcomes[outcome] for outcome in ("created", "updated", "unchanged")},
        "rejected": len(plan.rejections),
        "conflicts": len(plan.conflicts),
        "new_funds": sum(draft.is_new for draft in plan.drafts),
    }
    batch.notes = [*_consequences(plan), *notes]
    batch.save(update_fields=["counts", "notes"])


def _consequences(plan: Plan) -> Iterator[str]:
    """What the counts of rows do not tell."""
    new_funds = sum(draft.origin is None for draft in plan.drafts)
    known = [(draft, draft.origin) for draft in plan.drafts if draft.origin]
    for count, meaning in (
        (plan.outcomes["created"] - new_funds, "New rows that are share classes of another fund"),
        (
            sum(bool(fund.texts.keys() & draft.new_texts.keys()) for draft, fund in known),
            "Funds with a new version of their text, to review in the “changed” queue",
        ),
        (
            sum(draft.splits_off for draft, _ in known),
            "Funds split off, since their rows now differ from their other share classes",
        ),
        (
            sum(fund.state == Fund.State.ARCHIVED for _, fund in known),
            "Funds that are archived, and stay so",
        ),
    ):
        if count:
            yield f"{meaning}: {count:,}."
    for key, names in _new_classes(plan).items():
        column, listed = plan.columns[key], Truncator(" · ".join(names)).chars(200)
        if not column.existing:
            yield f"New taxonomy “{column.name}”: {listed or 'no classes yet'}"
        elif names:
            yield f"New classes in “{column.name}”: {listed}"
    for name in plan.archived:
        yield f"The taxonomy “{name}” is archived, so its column is left out."
