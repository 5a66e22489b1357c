"""Building a corpus for a test, straight into the database."""

import csv
from pathlib import Path

from classifier.folds import FundToAssign, assign_folds
from kiidweb.corpus.models import Changeset, Document, Fund, Label, ShareClass, Source
from kiidweb.corpus.services.imported_taxonomies import publish_import
from kiidweb.corpus.services.labels import Decision, publish_labels, record_labels, stage_labels
from kiidweb.corpus.services.taxonomies import edit_taxonomy, stage_taxonomy
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.workshop.services import UndoEdit, preview_action, take_action

DEMO = Path(__file__).parents[1] / "kiidweb" / "transfer" / "demo" / "funds.csv"
FUND_COLUMNS = ("fund_id", "name", "company", "policy", "language")


def demo_rows():
    with DEMO.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def add_taxonomy(name, *classes):
    taxonomy = stage_taxonomy(name=name)
    publish_import(taxonomy=taxonomy, names=classes, by=None)
    return taxonomy


def edit(name, change):
    """An expert's edit of a taxonomy, made with its current version in sight."""
    taxonomy = get_taxonomy(str(name))
    edit_taxonomy(taxonomy=taxonomy, edit=change, seen_version=taxonomy.version, by=None)


def undo_edit(name):
    """Take back a taxonomy's newest edit. Returns the preview that the expert saw."""
    taxonomy = get_taxonomy(str(name))
    preview = preview_action(taxonomy, UndoEdit())
    take_action(taxonomy, UndoEdit(), seen_version=taxonomy.version, by=None, why="")
    return preview


def add_funds(rows):
    """Rows as a file has them: `policy`, any of the other fund columns, and labels."""
    first = Fund.every.count() + 1
    rows = [
        {"fund_id": f"F{n}", "name": f"Fund {n}", "company": "", **row}
        for n, row in enumerate(rows, first)
    ]
    members = [
        FundToAssign(r["company"], r["policy"], any(r[c] for c in r.keys() - FUND_COLUMNS))
        for r in rows
    ]
    funds = Fund.objects.bulk_create(
        Fund(name=row["name"], house=row["company"], group=group, fold=fold)
        for row, (group, fold) in zip(rows, assign_folds(members), strict=True)
    )
    pairs = list(zip(funds, rows, strict=True))
    ShareClass.objects.bulk_create(
        ShareClass(fund=f, code=r["fund_id"], name=f.name) for f, r in pairs
    )
    documents = Document.objects.bulk_create(
        Document(
            fund=f,
            text=r["policy"],
            digest=Document.digest_of(r["policy"]),
            language=r.get("language", "en"),
        )
        for f, r in pairs
    )
    for fund, document in zip(funds, documents, strict=True):
        fund.policy = document
    Fund.objects.bulk_update(funds, ["policy"])

    changeset = Changeset.objects.create(kind=Changeset.Kind.IMPORT)
    for name in dict.fromkeys(c for row in rows for c in row if c not in FUND_COLUMNS):
        taxonomy = add_taxonomy(name, *dict.fromkeys(row[name] for row in rows if row.get(name)))
        decisions = [
            Decision(fund.pk, taxonomy.pk, taxonomy.rules.find(row[name]), 0, Source.IMPORT)
            for fund, row in pairs
            if row.get(name)
        ]
        stage_labels(changeset=changeset, decisions=decisions)
    publish_labels(changeset=changeset)
    return funds


def set_label(fund, taxonomy_name, class_name, by=None):
    """A person's decision, made with the current label in sight."""
    taxonomy = get_taxonomy(taxonomy_name)
    current = Label.objects.filter(fund=fund, taxonomy=taxonomy).first()
    category = taxonomy.rules.find(class_name) or class_name
    decision = Decision(fund.pk, taxonomy.pk, category, current.revision if current else 0)
    return record_labels(decisions=[decision], by=by)


def label_of(fund, taxonomy_name):
    """The name of the fund's class after the rules, or None."""
    taxonomy = get_taxonomy(taxonomy_name)
    label = Label.objects.filter(fund=fund, taxonomy=taxonomy).first()
    category = taxonomy.rules.resolve(label.category) if label else None
    return category.name if category else None


def run_jobs(*, skip=()):
    """Run every queued job here and now, debounced or not. A failure fails the test."""
    while waiting := Job.objects.filter(state=Job.State.QUEUED).exclude(kind__in=skip).last():
        if job := claim(waiting.pk):
            execute(job)
            job.refresh_from_db()
            assert job.state != Job.State.FAILED, f"{job.kind}: {job.error}"
