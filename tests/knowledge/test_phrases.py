import io

import pytest
from django.core.management import CommandError, call_command

from kiidweb.knowledge.models import Phrase
from kiidweb.runs.services.posted_texts import classify_posted
from tests.builders import add_funds, demo_rows, run_jobs

pytestmark = pytest.mark.django_db(transaction=True)


def command(*arguments):
    call_command("knowledge", *arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def region():
    run_jobs(skip=["runs.definitions.suggest", "review.rebuild"])
    found = classify_posted(name="Acme SET-50 Fund", policy="The Fund tracks the Set 50.")
    return found["taxonomies"]["Region"]["suggested"]


def test_an_added_phrase_reaches_the_suggestions_and_its_removal_does_too(client, user):
    add_funds([{c: row[c] for c in ("name", "company", "policy", "Region")} for row in demo_rows()])
    before = region()
    client.force_login(user("expert"))
    page = client.post("/knowledge/add/", {"text": "SET 50", "means": "Thailand"}, follow=True)
    assert "region:asia_pacific" in page.text
    assert region() == "Asia-Pacific" != before

    [listed] = client.get("/api/knowledge/").json()["results"]
    assert client.delete(f"/api/knowledge/{listed['id']}/").status_code == 204
    assert region() == before


def test_a_phrase_spelt_alike_is_changed_and_one_with_no_meaning_is_ignored(client, user):
    client.force_login(user("expert"))
    added = {"text": "Île-de-Ré", "means": ["theme:islands"]}
    assert client.post("/api/knowledge/", added, "application/json").status_code == 201
    command("add", "ILE DE RE", "region:europe")
    command("add", "Pacific Partners")
    assert Phrase.objects.count() == 2
    read = client.get("/api/knowledge/read/", {"text": "Pacific Partners, hors Île-de-Ré"}).json()
    assert read == [{"words": "Île-de-Ré", "concepts": ["region:europe"], "role": "excluded"}]
    command("remove", "pacific partners")
    assert "region:asia_pacific" in command("read", "Pacific Partners")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["add", "SET 50", "Narnia"], "does not know “Narnia”"),
        (["add", "?!", "Japan"], "at least one word"),
        (["remove", "Nasdaq"], "Nobody has added"),
    ],
)
def test_what_cannot_be_understood_is_refused_with_the_reason(arguments, said):
    with pytest.raises(CommandError, match=said):
        command(*arguments)
    assert not Phrase.objects.exists()
