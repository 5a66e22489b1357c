"""The manual stays in step with itself and with the code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_guide():
    index = ROOT / "docs" / "README.md"
    listed = {target for target, _ in links(index)}
    assert set(index.parent.glob("*.md")) - listed == {index}


def test_the_architecture_lists_every_package():
    packages = {path.parent.name for path in ROOT.glob("kiidweb/*/__init__.py")}
    rows = re.findall(r"^\| (`.+?`) \|", prose(ROOT / "docs" / "architecture.md"), re.MULTILINE)
    assert packages - set(re.findall(r"`(\w+)`", " ".join(rows))) == set()


def test_the_quick_tests_cover_every_package():
    listed = re.search(r"QUICK := .*?tests/,(.*?)\)", (ROOT / "Makefile").read_text(), re.DOTALL)
    covered = {path.partition("/")[0] for path in listed[1].split()}
    assert {file.parent.name for file in ROOT.glob("tests/*/test_*.py")} <= covered
