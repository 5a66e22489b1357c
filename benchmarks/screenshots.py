"""Take the manual's screenshots, of the demo's fictional funds."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.installation import temporary, wait_until_idle

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CONFIRMED_FIRST = 5
PAGES = {
    "home": "/",
    "overview": "/overview/",
    "taxonomy-scores": "/overview/1/",
    "errors": "/errors/",
    "map": "/map/",
    "compare": "/runs/compare/",
    "desk": "/review/",
}


def confirm_some(page: Page) -> None:
    """So that the pages have some work to show."""
    page.goto("/review/")
    for _ in range(CONFIRMED_FIRST):
        page.wait_for_selector("#desk .policy")
        with page.expect_response("**/review/save/"):
            page.keyboard.press("Enter")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=IMAGES, metavar="DIR")
    folder = parser.parse_args().output

    with temporary() as installation, sync_playwright() as playwright:
        installation.run("demo", "load")
        installation.run("train", "--recipe", "quick")
        installation.run("train", "--recipe", "quick", "--c", 0.02)
        with installation.serving():
            site = installation.signed_in("expert", "demo")
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=site.url, viewport={"width": 1280, "height": 800})
            cookie = {"name": "sessionid", "value": site.cookies["sessionid"], "url": site.url}
            page.context.add_cookies([cookie])
            confirm_some(page)
            wait_until_idle(site)
            for name, address in PAGES.items():
                page.goto(address, wait_until="networkidle")
                page.screenshot(path=folder / f"{name}.png")
                print(folder / f"{name}.png")


if __name__ == "__main__":
    main()
