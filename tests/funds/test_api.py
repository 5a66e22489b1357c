from tests.builders import label_of


def decision(fund, name, revision, **more):
    return {"fund": fund.pk, "taxonomy": "asset", "name": name, "revision": revision, **more}


def test_funds_come_with_ids_text_and_labels_under_the_tables_filters(four, api):
    client = api("manager")
    [fund] = client.get("/api/funds/?taxonomy=asset&label=Bond").json()["results"]
    assert fund == client.get(f"/api/funds/{four[1].pk}/").json()
    assert fund["share_classes"][0]["code"] == "F2"
    assert fund["policy"]["text"] == "Buys long-term government bonds in euros."
    assert fund["labels"] == [
        {
            "taxonomy": "asset",
            "name": "Bond",
            "classes": [{"name": "Bond", "code": "", "path": ["Bond"]}],
            "not_stated": False,
            "labelled_by": "import",
            "applies": True,
            "contradiction": None,
            "is_split": False,
            "revision": 1,
            "suggestion": None,
        }
    ]
    assert client.get("/api/funds/?taxonomy=asset&label=Gold").status_code == 400


def test_labels_are_saved_together_listed_and_undone(four, api):
    client = api("analyst")
    labels = [decision(four[0], "bond", 1), decision(four[3], None, 0, not_stated=True)]
    saved = client.post("/api/labels/", {"labels": labels}).json()
    assert {event["after"] for event in saved["events"]} == {"Bond", "The text does not say"}
    history = client.get(f"/api/funds/{four[0].pk}/history/").json()
    assert history == client.get(f"/api/labels/?fund={four[0].pk}").json()["results"]
    assert [(event["by"], event["after"]) for event in history] == [
        ("analyst", "Bond"),
        (None, "Equity"),
    ]
    undone = client.post("/api/labels/undo/", {"changeset": saved["changeset"]})
    assert undone.json() == {"restored": 2}
    assert label_of(four[0], "asset") == "Equity"


def test_one_bad_label_saves_none(four, api):
    client, good = api("analyst"), decision(four[3], "Bond", 0)
    for bad, status in (
        (decision(four[0], "Bond", 0), 409),
        (decision(four[0], "Gold", 1), 400),
        (decision(four[0], "Bond", 1, taxonomy="colour"), 400),
        ({**good, "fund": 999_999}, 400),
    ):
        assert client.post("/api/labels/", {"labels": [good, bad]}).status_code == status
    assert api("manager").post("/api/labels/", {"labels": [good]}).status_code == 403
    assert label_of(four[3], "asset") is None


def test_a_fund_is_corrected_split_and_archived(four, api):
    client, url = api("expert"), f"/api/funds/{four[0].pk}/"
    four[0].share_classes.create(code="X", name="Alder Japan Small")
    correction = {"text": "Buys Korean shares.", "seen_document": four[0].policy_id}
    assert client.post(f"{url}correct/", correction).json()["policy"]["corrected_by"] == "expert"
    assert client.post(f"{url}correct/", correction).status_code == 409
    apart = client.post(f"{url}split/", {"codes": ["X"]}).json()
    versions = client.get(f"/api/funds/{apart['id']}/documents/").json()
    assert [document["version"] for document in versions] == [1, 2]
    assert api("analyst").post(f"{url}archive/").status_code == 403
    assert client.post(f"{url}archive/", {"archived": True}).json()["archived"]
