"""How long each dashboard page takes to serve, beside an empty signed-in page.

The time runs from sending a request over loopback to the last byte of the page.
"""

import argparse
import re
import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.installation import Site, temporary

HOVERS = 30
TAXONOMY_LINK = re.compile(r'<th scope="row"><a href="/overview/(\d+)/">')


def pages(site: Site, run: int) -> dict[str, list[str]]:
    """Each page's addresses: one for every taxonomy, where it has one."""
    taxonomies = TAXONOMY_LINK.findall(site.get("/overview/").text)

    def for_each(address: str) -> list[str]:
        return [address.format(pk) for pk in taxonomies]

    return {
        "An empty page": ["/account/password/"],
        "Overview": ["/overview/"],
        "Overview of one language": ["/overview/?language=en"],
        "A taxonomy": for_each("/overview/{}/"),
        "Errors": for_each("/errors/?taxonomy={}"),
        "Errors, filtered": for_each("/errors/?taxonomy={}&house=a&above=50&kind=far"),
        "Map": for_each("/map/?taxonomy={}"),
        "Runs": ["/runs/"],
        "A run": [f"/runs/{run}/"],
        "Best configuration": ["/runs/best/"],
        "Two runs compared": for_each("/runs/compare/?taxonomy={}"),
        "The funds behind a comparison": for_each("/runs/compare/funds/?taxonomy={}"),
    }


def milliseconds(site: Site, address: str) -> float:
    started = time.perf_counter()
    response = site.get(address, allow_redirects=False)
    assert response.status_code == 200, f"{address} answered {response.status_code}"
    return 1000 * (time.perf_counter() - started)


def explore_map(site: Site) -> dict[str, float]:
    """Milliseconds of the browser's main thread for each thing that a user does on the map."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        cookie = {"name": "sessionid", "value": site.cookies["sessionid"], "url": site.url}
        page.context.add_cookies([cookie])
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")
        page.goto(f"{site.url}/map/")
        page.wait_for_selector("canvas[width]")

        def busy() -> float:
            page.wait_for_timeout(1500)
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")

        drawn = busy()
        for step in range(HOVERS):
            page.mouse.move(450 + 9 * step, 600)
            page.wait_for_timeout(70)
        hovered = busy()
        page.mouse.down()
        page.mouse.move(450, 400, steps=2)
        page.mouse.up()
        return {
            "Opening it": drawn,
            "A move of the pointer": (hovered - drawn) / HOVERS,
            "A zoom": busy() - hovered,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", action="store_true", help="use the demo's funds")
    parser.add_argument("--requests", type=int, default=24, help="for each page")
    options = parser.parse_args()

    with temporary() as installation:
        if options.demo:
            installation.run("demo", "load")
            installation.run("train", "--recipe", "quick")
        else:
            installation.load_reference_funds()
        run = installation.run("train", "--recipe", "quick", "--c", 2, "--json")["run"]
        # With no workers, so that no refit competes for the processor.
        with installation.serving("--queue"):
            site = installation.signed_in("expert")
            print("| Page | First request, ms | Median, ms | Slowest, ms |\n|---|--:|--:|--:|")
            for title, addresses in pages(site, run).items():
                turns = range(options.requests)
                times = [milliseconds(site, addresses[turn % len(addresses)]) for turn in turns]
                print(f"| {title} | {times[0]:.0f} | {median(times):.0f} | {max(times):.0f} |")
            print("\n| On the map | Browser's main thread, ms |\n|---|--:|")
            for action, spent in explore_map(site).items():
                print(f"| {action} | {spent:.0f} |")


if __name__ == "__main__":
    main()
