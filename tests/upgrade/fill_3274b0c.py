"""Fills an installation with invented funds, using every feature. Only commit 3274b0c runs this.

It leaves `data/`, `backup.zip` and `seen.json`, which has what the API answered, in the folder
that it is given. Its imports are that commit's modules and test builders.
"""

# isort: skip_file
import csv
import io
import json
import sys
from pathlib import Path

import django

django.setup()

from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from kiidweb.accounts.services import add_user, change_user, issue_token
from kiidweb.corpus.models import Fund, Label
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import wait_for
from kiidweb.providers.models import Providers
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import DEMO, demo_rows, run_jobs
from tests.providers.servers import completion, serve
from tests.readers.pdf.printing import kid
from tests.releases.steps import isin_of
from tests.review.desks import ASSET, Desk, switch_on

FOLDER = Path(sys.argv[1])
REGION, SIZE = "Region", "Company size"
POSTED = {"name": "Alder Fund", "policy": "The Fund buys shares of small companies in Japan."}
wait_for.__defaults__ = (0,)  # No worker will answer a request.


def signed_in(name):
    client = Client(SERVER_NAME="localhost")
    client.force_login(users[name], "django.contrib.auth.backends.ModelBackend")
    return client


def api(name):
    return APIClient(SERVER_NAME="localhost", headers={"Authorization": f"Token {tokens[name]}"})


def post(path, name="Éva", /, **body):
    response = api(name).post(f"/api/{path}", body)
    assert response.status_code < 300, (path, response.text)
    return response.json() if response.content else None


def get(path):
    response = api("root").get(f"/api/{path}")
    assert response.status_code == 200, (path, response.text)
    answer = response.json()
    return answer["results"] if isinstance(answer, dict) and "results" in answer else answer


def download(path):
    return api("root").get(f"/api/{path}").getvalue().decode("utf-8-sig")


def command(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO())


def fund(code):
    return Fund.every.get(share_classes__code=code)


def sheet(name, rows):
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(column for row in rows for column in row))
        writer.writeheader()
        writer.writerows(rows)
    return FOLDER / name


def imported(name, rows, *flags):
    command("import", sheet(name, rows), *flags)
    return max(batch["id"] for batch in get("imports/"))


def label(code, taxonomy, name, by="ann", **more):
    stored = Label.objects.filter(fund=fund(code), taxonomy=get_taxonomy(taxonomy)).first()
    revision = stored.revision if stored else 0
    decision = {"fund_id": code, "taxonomy": taxonomy, "name": name, "revision": revision}
    return post("labels/", by, labels=[decision | more])


def propose(code, taxonomy, name):
    (proposal,) = label(code, taxonomy, name, reason="The prospectus changed.")["proposals"]
    return proposal["id"]


def catch_up():
    run_jobs(skip=["runs.definitions.suggest"])


def read_feed():
    entries, page = [], {"cursor": 0, "more": True}
    while page["more"]:
        page = api("root").get(f"/api/changes/?cursor={page['cursor']}&page_size=1000").json()
        entries += page["results"]
    return entries


def alder(number, asset="Equity", region="Europe", size="Large cap", **more):
    return {
        "fund_id": f"A{number}",
        "isin": isin_of(number),
        "name": f"Alder Number{number} Fund",
        "company": "Alder Capital",
        "policy": f"The Fund buys what list {number} names, and holds it for {number} years.",
        ASSET: asset,
        REGION: region,
        SIZE: size,
        "Themes": "Water; Climate" if number < 9 else "Water",
        "Currency": "EUR",
    } | more


command("migrate", "--verbosity=0")
ROLES = {"root": "admin", "Éva": "expert", "ann": "analyst", "ben": "analyst", "gone": "analyst"}
users = {name: add_user(name=name, role=role) for name, role in ROLES.items()}
tokens = {name: issue_token(user=user, name="script") for name, user in users.items()}
tokens["reader"] = issue_token(user=users["root"], name="reader", read_only=True)
change_user(user=users["gone"], role="analyst", is_active=False)
anns, bens = Desk(signed_in("ann")), Desk(signed_in("ben"))

# Sheets with share classes and attributes, PDFs, and an import that was undone.
rows = [{c: v for c, v in row.items() if c != "Credit quality"} for row in demo_rows()]
banks = "The Fund buys the shares of large European banks and insurers, and holds them for years."
rows += [alder(number) for number in range(1, 21)]
rows += [alder(n, name=f"Alder Banks Fund {c} Acc", policy=banks) for n, c in enumerate("ABC", 21)]
rows += [alder(24, asset="Bond"), alder(25, policy=""), alder(26, company="Birch Partners")]
rows += [alder(number, "", "", "") for number in (27, 28)]
labels = [flag for name in (ASSET, REGION, SIZE, "Themes") for flag in ("--label", name)]
imported("funds.csv", rows, *labels)
for name, content in [("kid.pdf", kid()), ("doubtful.pdf", kid(name="Oak Fund", isin="none"))]:
    (FOLDER / name).write_bytes(content)
    command("import", FOLDER / name)
imported("mistake.csv", [alder(99)], *labels)
command("imports", "undo")

# The methodology: conditions, parents, codes, several classes, a merge, a drop and a split.
command("taxonomy", "load", DEMO.with_name("rules.yaml"))
command("taxonomy", "multiple", "Themes")
command("taxonomy", "parent", REGION, "Europe", "North America", "--under", "Developed")
command("taxonomy", "describe", REGION, "Europe", "--code", "EU", "--in", "it", "Europa")
command("taxonomy", "drop", SIZE, "All cap")
command("taxonomy", "split", REGION, "Asia-Pacific", "--into", "Japan", "Asia")
command("house", "merge", "Birch Partners", "Alder Capital")
command("knowledge", "add", "SET 50", "Thailand", "equities")
post("concepts/", name="Weather", definition="A contract on rainfall or temperature.")
post("terms/", text="Rain swap", concept="Weather")

# Work by hand, and a file that contradicts it.
first = fund("A1")
seen_text = {"name": "Alder First Fund", "house": first.house, "seen_document": first.policy_id}
post(f"funds/{first.pk}/correct/", "ann", text=f"{first.policy.text} It lends none.", **seen_text)
post(f"funds/{first.pk}/attribute/", "ann", name="Currency", text="CHF", code="A1")
post(f"funds/{fund('A2').pk}/archive/", archived=True)
label("A3", REGION, "Global", reason="It buys anywhere.", evidence="buys what list 3 names")
label("A4", REGION, None)
label("A5", REGION, None, not_stated=True)
post("labels/undo/", "ann", changeset=label("A6", REGION, "Global")["changeset"])
conflicting = imported("conflict.csv", [alder(3)], *labels)

# Suggestions from the model, a vendor and a language model, and augments.
catch_up()
vendor = [{"fund_id": f"A{n}", "value": "Global"} for n in (7, 8)]
post("sources/external/", taxonomy=REGION, name="Vendor", suggestions=vendor)
with serve() as server:
    Providers.objects.create(pk=1, llm_enabled=True, llm_url=server.url, llm_model="small")
    command("augment", "--taxonomy", SIZE, "--method", "gpt1", "--token-cap", 100_000)
    server.answer = lambda _: completion(json.dumps({"class": "Does not say", "quote": ""}))
    command("sources", "ask", SIZE, "--token-cap", 20_000, "--trial-funds", 3)
    catch_up()
    command("sources", "off", SIZE, "small")
    Providers.objects.update(llm_enabled=False)

# Auto-accept with its audit, and the desk.
switch_on(0.9)
anns.save(anns.deal("audit"), {ASSET: "Equity"})
anns.save(anns.deal(fund=fund("A7").pk), action="refer", comment="Is this hedged?")
anns.save(anns.deal(fund=fund("A8").pk), action="comment", comment="The text is old.")

# Clients, the first release, and a reader of the feed.
post("clients/", name="Everything")
post("clients/", name="Banca", isins=[isin_of(n) for n in (1, 9, 10)], taxonomies=[ASSET, REGION])
command("client", "set", "Banca", "--language", "it")
command("release", "create", "January", "--by", "Éva", "--note", "The first delivery")
read_feed()

# Merges and splits of funds: one of each stands, and one of each was undone.
post("regroupings/merge/", fund=fund("A9").pk, other=fund("A10").pk)
undone = post("regroupings/merge/", fund=fund("A11").pk, other=fund("A12").pk)
post(f"regroupings/{undone['id']}/undo/")
post(f"funds/{fund('A21').pk}/split/", "ann", codes=["A22"])
post(f"regroupings/{get('regroupings/')[0]['id']}/undo/", "ann")
post(f"funds/{fund('A21').pk}/split/", "ann", codes=["A23"])
split, _, _, merge = (each["id"] for each in get("regroupings/"))

# Approvals: a change that was approved, one that was returned, one withdrawn, and two open.
post("review-rules/", taxonomy=ASSET, approve_released=True)
post("proposals/approve/", "ben", proposals=[propose("A13", ASSET, "Bond")])
returned = propose("A14", ASSET, "Mixed")
post("proposals/return/", "ben", proposals=[returned], comment="That is last year's.")
withdrawn = label("A15", ASSET, "Bond", reason="A slip.")["changeset"]
post("labels/undo/", "ann", changeset=withdrawn)
proposal = propose("A16", ASSET, "Bond")
imported("proposed.csv", [alder(17, asset="Mixed")], *labels)

# Batches: one finished, and one with a fund for each analyst.
due = {"due": "2099-03-31", "analysts": ["ann", "ben"]}
post("batches/", name="Done", filter="q=Number18", look_again=True, **due)
anns.save(anns.deal(fund=fund("A18").pk))
post("batches/", name="March", filter="house=Alder Capital&status=unlabelled", **due)

# What is still to be undone: an import, a bulk edit, a save at the desk and a merge of classes.
update = imported("update.csv", [alder(19, region="Global", name="Renamed"), alder(30)], *labels)
chosen = {"answer": f"{get_taxonomy(REGION).pk}:global", "scope": "selection", "seen_count": 1}
chosen |= {"funds": fund("A20").pk, "seen_at": timezone.now()}
assert anns.client.post("/funds/bulk/apply/", chosen).status_code == 302
bulk = get("labels/?fund_id=A20")[0]["changeset"]
desk_token = anns.save(anns.deal(fund=fund("A24").pk), {REGION: "Global"})
command("taxonomy", "merge", SIZE, "Mid cap", "--into", "Small cap")
catch_up()

command("release", "create", "February", "--by", "Éva")
label("A26", REGION, "Global")
command("release", "create", "February corrected", "--supersedes", "February", "--by", "Éva")
catch_up()
feed = read_feed()
label("A11", REGION, "Global")  # The feed has not been read since this change.
catch_up()

classified = post("classify/", **POSTED)
execute(claim(classified["id"]))
predicted = Job.objects.get(pk=classified["id"]).result

# A webhook that wants an event which the test does not cause, so that it is never called.
post("webhooks/", "root", url=server.url, events=["batch.finished"])

# What is still to be done: a previewed upload, and a queued import, export and release.
uploads = {}
for name, number, apply in [("draft", 31, False), ("queued", 32, True)]:
    with sheet(f"{name}.csv", [alder(number)]).open("rb") as file:
        asked = {"files": file, "apply": apply, "labels": [ASSET, REGION, SIZE, "Themes"]}
        uploads[name] = api("Éva").post("/api/imports/", asked, format="multipart").json()["id"]
    if not apply:
        catch_up()
queued = [post("exports/", format="csv")["id"], post("releases/", name="March")["id"]]

releases = {release["name"]: release["id"] for release in get("releases/")}
lists = ("funds", "labels", "augments/samples", "terms", "proposals", "comments")
paths = [
    *(f"{path}/?page_size=1000" for path in lists),
    *("taxonomies/", "concepts/", "imports/", "runs/", "augments/batches/", "batches/", "clients/"),
    *("releases/", "regroupings/", "house-changes/", "review-rules/", "sources/", "knowledge/"),
    *("webhooks/", "columns/", "documents/queue/", f"imports/{conflicting}/remarks/"),
    *(f"batches/{batch['id']}/funds/" for batch in get("batches/")),
    *(f"taxonomies/{get_taxonomy(name).pk}/versions/" for name in (REGION, SIZE)),
    *(f"funds/{fund(code).pk}/documents/" for code in ("A1", "A2", "A9")),
    *(f"funds/{fund(code).pk}/history/" for code in ("A3", "A6", "A13", "A23")),
    *("houses/", "funds/?fund_id=A2&fund_id=A25"),
]
files = [
    *(f"releases/{pk}/file/?type=csv" for pk in releases.values()),
    *(f"releases/{releases['January']}/file/?client={name}" for name in ("Banca", "Everything")),
    f"releases/{releases['February']}/difference/?since=January",
    f"releases/{releases['February corrected']}/difference/?since=February",
]
command("export", FOLDER / "export.csv")
seen = {
    "answers": {path: get(path) for path in paths},
    "files": {path: download(path) for path in files},
    "feed": feed,
    "posted": POSTED,
    "predicted": predicted,
    "tokens": tokens,
    "undo": {"import": update, "bulk": bulk, "desk": desk_token, "merge": merge, "split": split},
    "proposal": proposal,
    "conflicting": conflicting,
    "draft": uploads["draft"],
    "queued": queued,
}
(FOLDER / "seen.json").write_text(json.dumps(seen))
command("backup", FOLDER / "backup.zip")
