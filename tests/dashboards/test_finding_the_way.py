"""The menu, the search box, and what every page does with a lost session or typed text."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from kiidweb.core.formats import percent, score, signed
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import enqueue
from tests.builders import add_funds
from tests.dashboards.corpus import text_of


def menu_on(response):
    menu = re.search(r'<nav aria-label="Main">.*?</nav>', response.text, re.S)[0]
    return re.findall(r">([^<]+)</a>", menu)


@pytest.fixture
def water(db):
    rows = [
        {"name": "Aqua Leaders", "company": "Société Bleue", "policy": "Buys water utilities."},
        {"name": "Water Fund", "company": "Société Bleue", "policy": "Buys shares."},
    ]
    return add_funds(rows)


def test_each_role_sees_a_handful_of_sections_and_the_pages_of_the_one_in_use(signed_in):
    manager, admin = (menu_on(signed_in(role).get("/account/")) for role in ("manager", "admin"))
    assert "Review" not in manager
    assert (len(manager), len(admin)) == (5, 8)
    assert "Users" in menu_on(signed_in("admin").get(reverse("jobs:list")))
    assert "Users" not in menu_on(signed_in("expert").get(reverse("jobs:list")))
    assert "Jobs" in menu_on(signed_in("manager").get(reverse("api_docs")))


def test_search_finds_funds_by_name_first_and_houses_without_their_accents(water, signed_in):
    manager = signed_in("manager")
    assert re.search("Water Fund .* Aqua Leaders", text_of(manager.get("/search/?q=water")))
    while_typing = manager.get("/search/?q=societe+bl", headers={"HX-Request": "true"})
    assert "Société Bleue 2 funds" in text_of(while_typing)


def test_an_isin_or_a_pages_name_leads_straight_there(water, signed_in):
    ShareClass.objects.filter(fund=water[1]).update(isin="LU0104884860")
    manager = signed_in("manager")
    assert manager.get("/search/?q=lu0104884860").url == water[1].get_absolute_url()
    assert signed_in("admin").get("/search/?q=invite").url == reverse("accounts:users")
    assert "Nothing matches" in text_of(manager.get("/search/?q=invite"))


def test_search_says_that_a_fund_is_archived(water, signed_in):
    Fund.objects.filter(pk=water[0].pk).update(state=Fund.State.ARCHIVED)
    assert "Aqua Leaders Archived" in text_of(signed_in("manager").get("/search/?q=water"))


def test_a_form_sent_without_a_session_leads_back_to_its_page(db):
    answer = Client().post("/users/1/", headers={"Referer": "http://testserver/users/"})
    assert answer.url == "/sign-in/?next=http%3A//testserver/users/"


def test_a_changed_password_is_confirmed(user, signed_in):
    person = user("analyst")
    person.set_password("the old password")
    person.save()
    new = dict.fromkeys(("new_password1", "new_password2"), "a brand new password")
    form = {"old_password": "the old password", **new}
    page = signed_in("analyst").post(reverse("accounts:password"), form, follow=True)
    assert "Your password has been changed." in page.text


def test_nothing_reads_minus_zero():
    assert [score(-0.0001), signed(-0.0001), percent(-0.0001)] == ["0.000", "0.000", "0%"]
    assert [signed(-0.25), signed(3, 0)] == ["-0.250", "+3"]


def test_a_table_that_is_too_wide_is_stacked_with_its_headings(water, page_as):
    page = page_as("admin", viewport={"width": 390, "height": 800})
    page.goto(reverse("accounts:users"))
    expect(page.locator("table.stacked [data-heading='Last signed in']").first).to_be_visible()
    assert page.locator(".card.flush").evaluate("card => card.scrollWidth <= card.clientWidth")
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.locator("table.stacked")).to_have_count(0)


def test_typed_text_outlives_a_refusal_a_reload_and_a_lost_session(water, user, page_as):
    admin = user("admin")
    admin.set_password("a long password")
    admin.save()
    page = page_as("admin", viewport={"width": 390, "height": 800})
    page.goto(reverse("accounts:users"))
    assert page.locator(".sidebar").bounding_box()["height"] < 60
    name = page.get_by_label("Name", exact=True)
    name.fill("ADMIN")
    page.get_by_role("button", name="Add and invite").click()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(name).to_have_value("ADMIN")

    name.fill("Half a na")
    page.reload()
    expect(name).to_have_value("Half a na")

    Session.objects.all().delete()
    page.get_by_role("searchbox").fill("water")
    page.locator("[name=username]").fill("admin")
    page.get_by_label("Password").fill("a long password")
    page.keyboard.press("Enter")
    expect(name).to_have_value("Half a na")

    page.keyboard.press("Control+k")
    page.keyboard.type("water f")
    expect(page.locator(".hits a").first).to_contain_text("Water Fund")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{water[1].get_absolute_url()}")


def finished(kind, state, **arguments):
    job = enqueue(kind, **arguments)
    Job.objects.filter(pk=job.pk).update(state=state, finished_at=job.created_at, error="")
    return job


def test_jobs_fold_upkeep_away_and_link_to_their_results(user, signed_in):
    finished("runs.prune", "done", title="Upkeep")
    finished("runs.train", "done", by=user("expert"), run_id=7, taxonomy_ids=[])
    finished("corpus.imports.apply", "done", by=user("expert"), import_id=3)
    manager = signed_in("manager")
    page = manager.get(reverse("jobs:list"))
    assert "/imports/3/" not in page.text
    assert "/imports/3/" in signed_in("expert").get(reverse("jobs:list")).text
    assert "Upkeep" not in page.text
    assert 'href="/runs/7/">See the run' in page.text
    assert "Upkeep" in manager.get("/jobs/?all").text


def test_a_failure_is_mended_only_by_a_later_job_that_did_the_same_work(signed_in):
    finished("corpus.imports.apply", "done", import_id=1)
    failed = finished("corpus.imports.apply", "failed", import_id=1)
    finished("corpus.imports.apply", "done", import_id=2)
    manager = signed_in("manager")
    assert "Resolved" not in manager.get(failed.get_absolute_url()).text
    finished("corpus.imports.apply", "done", import_id=1)
    assert "Resolved" in manager.get(failed.get_absolute_url()).text
