"""Take the manual's pictures: follow the tutorial in a browser, and then look at the demo."""

import argparse
import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.installation import PASSWORD, Installation, temporary, wait_until_idle
from docs.sample_kids import write_kids

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
OPEN_QUESTION = '#desk .taxonomy:not([hidden]):has([data-state]:text("pick one"))'
CONFIRMED_IN_THE_DEMO = 5
DEMO_PAGES = {"desk": "/review/?taxonomy=3", "overview": "/overview/"}


@contextmanager
def browsing(installation: Installation) -> Iterator[Page]:
    """Start the server, and create its admin by the link that it prints."""
    with installation.serving(), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=installation.url, viewport={"width": 1280, "height": 720})
        page.set_default_timeout(120_000)
        page.goto(re.findall(r"/setup/\w+/", (installation.data / "log").read_text())[0])
        page.get_by_label("Name").fill("demo")
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        press(page, "Create and sign in")
        yield page


def press(page: Page, button: str) -> None:
    page.get_by_role("button", name=button, exact=True).click()


def follow(page: Page, link: str) -> None:
    page.get_by_role("link", name=link, exact=True).click()


def save(page: Page, path: Path) -> None:
    page.wait_for_load_state("networkidle")
    page.mouse.move(0, 0)
    Image.open(io.BytesIO(page.screenshot())).save(path.with_suffix(".webp"), quality=75)


def confirm(page: Page) -> None:
    """Take the first guess in each open question, and save the fund."""
    page.wait_for_selector("#desk:not([inert]) .policy")  # An inert desk ignores keys.
    while page.locator(OPEN_QUESTION).count():
        page.keyboard.press("1")
    with page.expect_response("**/review/save/"):
        page.keyboard.press("Enter")


def follow_the_tutorial(folder: Path) -> None:
    with temporary() as installation, browsing(installation) as page:
        site = installation.api("manager")
        save(page, folder / "tutorial-welcome")
        press(page, "Load the starter…")
        press(page, "Apply")
        page.get_by_text("It is loaded").wait_for()

        follow(page, "Upload your funds")
        page.set_input_files("[name=files]", write_kids(installation.data / "kids"))
        press(page, "Upload and preview")
        page.get_by_text("What the PDFs say").wait_for()
        save(page, folder / "tutorial-import")
        press(page, "Import")
        page.get_by_role("link", name="Start reviewing").wait_for()
        wait_until_idle(site)

        follow(page, "Start reviewing")
        page.wait_for_selector("#desk .policy")
        page.keyboard.press("1")
        save(page, folder / "tutorial-desk")
        for _ in range(site.get("/api/funds/?status=unlabelled").json()["count"]):
            confirm(page)
        wait_until_idle(site)
        page.goto("/funds/")
        save(page, folder / "tutorial-funds")

        page.goto("/releases/")
        follow(page, "New release")
        page.get_by_label("Name").fill("First")
        press(page, "Sign and release")
        follow(page, "First")
        save(page, folder / "tutorial-release")
        with page.expect_download():
            press(page, "xlsx")
        page.get_by_label("ISIN or id").fill("LU0000000017")
        with page.expect_download():
            press(page, "Why this class?")


def look_at_the_demo(folder: Path) -> None:
    with temporary() as installation:
        installation.run("demo", "load")
        installation.run("train", "--recipe", "quick")
        with browsing(installation) as page:
            page.goto("/review/")
            for _ in range(CONFIRMED_IN_THE_DEMO):
                confirm(page)
            wait_until_idle(installation.api("manager"))
            for name, address in DEMO_PAGES.items():
                page.goto(address)
                save(page, folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=PICTURES, metavar="DIR")
    folder = parser.parse_args().output
    folder.mkdir(exist_ok=True)
    follow_the_tutorial(folder)
    look_at_the_demo(folder)


if __name__ == "__main__":
    main()
