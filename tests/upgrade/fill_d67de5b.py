"""Fills an installation with invented funds, using every feature. Only commit d67de5b runs this.

It leaves `data/`, `backup.zip` and `seen.json`, which has what the API answered, in the folder
that it is given. Its imports are that commit's modules and test builders.
"""

# isort: skip_file
import csv
import io
import json
import re
import sys
from collections import Counter
from pathlib import Path

import django

django.setup()

from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from augment.samples import Method
from kiidweb.accounts.services import add_user, change_user, issue_token
from kiidweb.augments import decisions as approvals, services as batches
from kiidweb.augments.models import Providers
from kiidweb.augments.planning import Proposal
from kiidweb.corpus import bulk_edit, curation
from kiidweb.corpus.imports import services as imports
from kiidweb.corpus.models import Fund
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.review.checks import set_second_opinion_share
from kiidweb.review.saved_filters import save_filter
from kiidweb.runs.models import Fit
from kiidweb.runs.services import activate
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.terms import services as terms
from tests.augment.servers import serve
from tests.builders import DEMO, demo_rows, edit, run_jobs, set_label
from tests.encoders.tiny import SPECIAL, tiny_encoder
from tests.pdf.printing import kiid
from tests.review.desks import ASSET, Desk, switch_on

FOLDER = Path(sys.argv[1])
SIZE = "Company size"
POSTED = {"name": "Alder Fund", "policy": "The Fund buys shares of small companies in Japan."}


def signed_in(user):
    client = Client(SERVER_NAME="localhost")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def fund(code):
    return Fund.every.get(share_classes__code=code)


def upload(name, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0].keys())
    writer.writeheader()
    writer.writerows(rows)
    return imports.upload(files=[(name, io.BytesIO(text.getvalue().encode()))], by=eva)


def apply(batch):
    execute(claim(imports.apply(batch=batch, by=eva).pk))
    return batch


def invented(code, name, policy, **more):
    return {"fund_id": code, "name": name, "company": "Alder Capital", "policy": policy, **more}


def everything(path):
    answer = browser.get(f"/api/{path}").json()
    return answer["results"] if isinstance(answer, dict) and "results" in answer else answer


call_command("migrate", verbosity=0)
admin, eva, ann, ben, gone = (
    add_user(name=name, role=role)
    for name, role in [
        ("root", "admin"),
        ("Éva", "expert"),
        ("ann", "analyst"),
        ("ben", "analyst"),
        ("gone", "analyst"),
    ]
)
tokens = {user.username: issue_token(user=user, name="script") for user in (admin, eva, ann, gone)}
change_user(user=gone, role="analyst", is_active=False)
browser = signed_in(admin)

# Sheets, share classes, a PDF, rules, and an import that was undone.
rows = [{c: v for c, v in row.items() if c != "Credit quality"} for row in demo_rows()]
shared = "The Fund buys the shares of large European banks and insurers, and holds them for years."
blank = dict.fromkeys(rows[0], "")
rows += [blank | invented(f"ALD-{c}", f"Alder Banks Fund {c} Acc", shared) for c in "AB"]
apply(upload("funds.csv", rows))
apply(imports.upload(files=[("kiid.pdf", io.BytesIO(kiid()))], by=eva))
call_command("taxonomy", "load", str(DEMO.with_name("rules.yaml")))
mistake = apply(upload("mistake.csv", [invented("OOPS", "Alder Oops", "It buys gold and oil.")]))
mistake.refresh_from_db()
execute(claim(imports.undo(batch=mistake, by=eva).pk))
edit(ASSET, edits.Rename("Commodity", "Commodities"))
edit(ASSET, edits.Drop(("Convertible",)))
edit("Region", edits.SetKeyword("business day"))

# Work by hand on funds.
curation.split(fund=fund("ALD-A"), codes=["ALD-B"], by=eva)
first = fund("DEMO-001")
text = first.policy.text + " It lends no securities."
curation.correct(
    fund=first, name=first.name, house=first.house, text=text, seen_document=first.policy_id, by=ann
)
curation.set_archived(fund=fund("DEMO-002"), archived=True)
set_label(fund("DEMO-003"), "Region", "", by=ann)
save_filter(name="Banks", query="q=banks", by=ann)

# Augments, by noise and by a language model.
region = get_taxonomy("Region")
with serve() as server:
    Providers.objects.create(pk=1, llm_enabled=True, llm_url=server.url, llm_model="small")
    for method in (Method.STA_AEDA, Method("gpt1")):
        batch = batches.start_batch(proposal=Proposal(region, method, 1, 0), by=eva)
        execute(claim(batch.job_id))
        batch.refresh_from_db()
        approvals.decide(batch=batch, samples=batch.samples.all(), status="approved", by=eva)
batches.switch_batch(batch=batch, on=True)

# The glossary.
terms.add_concept(name="Weather", definition="A contract on rainfall or temperature.")
terms.add_term(text="Rain swap", concept="Weather", by=eva)
terms.add_term(text="Gilt", by=eva)
terms.start_training(recipe="blend", by=eva)

# `quick` everywhere, then an encoder for one taxonomy.
run_jobs()
counts = Counter(re.findall(r"\w+", " ".join(row["policy"] for row in rows)))
words = [*SPECIAL.values(), *(word for word, _ in counts.most_common(300))]
encoder = tiny_encoder("bert", FOLDER / "encoder", words)
call_command("train", "--recipe", "best", "--encoder", encoder, "--epochs", "1", "--taxonomy", SIZE)
activate(fit=Fit.objects.get(run__recipe="best"), by=eva)
run_jobs()

# Auto-accept with its audit, and the desk: a second opinion, a question, a comment, a skip.
switch_on(0.9)
anns, bens = Desk(signed_in(ann)), Desk(signed_in(ben))
anns.save(anns.deal("audit"), {ASSET: "Equity"})
set_second_opinion_share(share=1)
anns.save(anns.deal(fund=fund("DEMO-010").pk), {"Region": "Asia-Pacific"})
bens.save(bens.deal("second"), {"Region": "Europe"})
anns.save(anns.deal(fund=fund("DEMO-011").pk), {"Region": "Asia-Pacific"})
set_second_opinion_share(share=0)
anns.save(anns.deal(fund=fund("DEMO-012").pk), action="refer", comment="Is this hedged?")
anns.save(anns.deal(fund=fund("DEMO-013").pk), action="comment", comment="The text is old.")
anns.save(anns.deal(), action="skip")
run_jobs()

# What is still to be undone: an import, a bulk edit, a save at the desk and a merge.
(kept,) = (row for row in rows if row["fund_id"] == "DEMO-020")
changed = kept | {"company": "Birch Partners", "policy": "The Fund buys gold.", "Region": "Mars"}
update = apply(upload("update.csv", [changed, blank | invented("NEW", "Alder New", "It lends.")]))
seen_at, chosen = timezone.now(), Fund.objects.filter(share_classes__code__startswith="ALD-")
bulk = bulk_edit.edit_labels(
    funds=chosen, taxonomy=region, category="europe", seen_count=2, seen_at=seen_at, by=ann
)
desk_token = anns.save(anns.deal(fund=fund("DEMO-004").pk), {"Region": "Europe"})
edit(SIZE, edits.Merge(("Mid cap",), "Small cap"))
run_jobs()

classified = browser.post("/api/classify/", POSTED, "application/json")
execute(claim(classified.json()["id"]))
predicted = Job.objects.get(pk=classified.json()["id"]).result

# What is still to be done: a previewed upload, and a queued import, export and run.
draft = upload("draft.csv", [invented("DRAFT", "Alder Draft", "It buys government bonds.")])
execute(claim(imports.preview(batch=draft).pk))
imports.export(form="csv", by=eva)
browser.post("/api/runs/", {"recipe": "quick", "taxonomies": [ASSET]}, "application/json")
waiting = upload("queued.csv", [invented("QUEUED", "Alder Queued", "It buys bank deposits.")])
imports.apply(batch=waiting, by=eva)

paths = [
    *(f"{path}/?page_size=1000" for path in ("funds", "labels", "augments/samples", "terms")),
    *("taxonomies/", "concepts/", "imports/", "runs/", "augments/batches/"),
    *(f"funds/{fund(code).pk}/documents/" for code in ("DEMO-001", "DEMO-002", "DEMO-020")),
    *(f"funds/{fund(code).pk}/history/" for code in ("DEMO-003", "DEMO-010")),
]
call_command("export", str(FOLDER / "export.csv"))
seen = {
    "answers": {path: everything(path) for path in paths},
    "posted": POSTED,
    "predicted": predicted,
    "tokens": tokens,
    "undo": {"import": update.pk, "bulk": bulk.pk, "desk": desk_token},
    "before_update": kept,
    "draft": draft.pk,
    "queued": list(Job.objects.filter(state="queued").values_list("pk", flat=True)),
}
(FOLDER / "seen.json").write_text(json.dumps(seen))
call_command("backup", str(FOLDER / "backup.zip"))
