"""How much of the reference KIDs and KIIDs is read right, as text and as scans."""

import argparse
import io
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from benchmarks.reference import DATA, Row, read_rows
from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.results import Extract
from kiidweb.readers.pdf.wordings import letters

KIDS, LANGUAGES = DATA / "kid", DATA / "languages"
FACTS = ("date", "risk", "holding_years", "ongoing_costs", "sfdr")
NOT_STATED = "-"
# A third of the issuers of each folder. Do not look at their documents while changing the reader.
HELD_OUT = {
    *("Algebris", "Carmignac", "DWS", "Franklin", "M&G", "MSIM", "Nordea", "Paribas", "UBP"),
    *("ESALIENS", "Investors TFI", "Noble Funds", "Rockbridge"),
}
PARTS = (("Developed on", {False}), ("Held out", {True}), ("All", {False, True}))
SCAN_DPI = 200
ENOUGH_OVERLAP = 0.75


def read(content: bytes) -> Extract:
    return next(iter(read_pdf("", content).extracts), Extract())


@dataclass
class Score:
    """How one document was read."""

    file: str
    is_held_out: bool
    identity: str
    """Right, wrong or blank, like each of the facts."""
    facts: dict[str, str]
    has_policy: bool


def identity_verdict(found: Extract, expected: Row) -> str:
    for value, part in ((found.name, expected["name_has"]), (found.house, expected["house_has"])):
        if value and part.casefold() not in value.casefold():
            return "wrong"
    # A property company's register number has the shape of an ISIN, but is not one.
    isin = "" if expected["isin"].startswith("SCPI") else expected["isin"]
    has_isin = isin in found.isins if isin else not found.isins
    return "right" if found.name and found.house and has_isin else "blank"


def verdict(value: object, is_right: bool) -> str:
    return "blank" if value is None else "right" if is_right else "wrong"


def fact_verdicts(found: Extract, expected: Row) -> dict[str, str]:
    return {
        fact: verdict(value, value == (stated if fact == "date" else float(stated)))
        for fact in FACTS
        for value, stated in [(getattr(found, fact), expected[fact])]
        if stated
    }


def rule_fact_verdicts(found: Extract, expected: Row) -> dict[str, str]:
    """A fact that the document does not state is scored only if the reader makes one up."""
    benchmark, stated_class = letters(found.benchmark or ""), letters(found.stated_class or "")
    master = found.master_isin or ("feeder" if found.feeder else None)
    checks: dict[str, tuple[object, Callable[[str], bool]]] = {
        "stated_class": (found.stated_class, lambda stated: letters(stated) == stated_class),
        "master_isin": (master, lambda stated: stated == master),
        "equity_min": (found.equity_min, lambda stated: float(stated) == found.equity_min),
        "equity_max": (found.equity_max, lambda stated: float(stated) == found.equity_max),
        "hedged": (found.hedged or None, lambda _: True),
        "benchmark_has": (
            found.benchmark,
            lambda stated: all(letters(part) in benchmark for part in stated.split("|")),
        ),
    }
    verdicts = {}
    for fact, (value, is_right) in checks.items():
        if expected[fact] in (NOT_STATED, "no"):
            verdicts |= {} if value is None else {fact: "made up"}
        elif expected[fact]:
            verdicts[fact] = verdict(value, is_right(expected[fact]))
    return verdicts


def shortened(content: bytes) -> bytes:
    """The fewest first pages that give the same policy."""
    whole, policy = pdfium.PdfDocument(content), read(content).policy
    for count in range(1, len(whole)):
        part, file = pdfium.PdfDocument.new(), io.BytesIO()
        part.import_pages(whole, list(range(count)))
        part.save(file)
        if read(file.getvalue()).policy == policy:
            return file.getvalue()
    return content


def scanned(content: bytes, seed: str) -> bytes:
    """The pages as JPEG pictures, each turned by 0.3 to 1.2 degrees."""
    chance, pictures = random.Random(seed), []
    for page in pdfium.PdfDocument(content):
        picture = page.render(scale=SCAN_DPI / 72, grayscale=True).to_pil().convert("L")
        skew = chance.choice((-1, 1)) * chance.uniform(0.3, 1.2)
        pictures.append(picture.rotate(skew, Image.Resampling.BICUBIC, fillcolor=255))
    file = io.BytesIO()
    pictures[0].save(file, "PDF", resolution=SCAN_DPI, save_all=True, append_images=pictures[1:])
    return file.getvalue()


def overlap(one: str, other: str) -> float:
    ones, others = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return len(ones & others) / max(1, len(ones | others))


def text_scores(folder: Path) -> Iterator[Score]:
    for row in read_rows(folder / "expected.csv"):
        found = read((folder / row["file"]).read_bytes())
        policy, unwanted = " ".join(found.policy.split()), row.get("policy_lacks")
        has_policy = bool(policy) and row.get("policy_has", "") in policy
        yield _score(found, row, has_policy and not (unwanted and unwanted in policy))


def scan_scores(cut: Callable[[bytes], bytes]) -> Iterator[Score]:
    for row in read_rows(KIDS / "expected.csv"):
        content = (KIDS / row["file"]).read_bytes()
        found = read(scanned(cut(content), row["file"]))
        yield _score(found, row, overlap(found.policy, read(content).policy) >= ENOUGH_OVERLAP)


def rule_fact_scores() -> Iterator[Score]:
    """The KIDs in `more/` are all of issuers that the reader is developed on."""
    houses = {row["isin"]: row["house_has"] for row in read_rows(KIDS / "expected.csv")}
    for row in read_rows(KIDS / "rule-facts.csv"):
        path = (KIDS if row["isin"] in houses else KIDS / "more") / f"{row['isin']}.pdf"
        found, house = read(path.read_bytes()), houses.get(row["isin"])
        identity = "right" if found.name and found.house else "blank"
        facts = rule_fact_verdicts(found, row)
        yield Score(path.name, house in HELD_OUT, identity, facts, bool(found.policy))


def _score(found: Extract, row: Row, has_policy: bool) -> Score:
    identity, facts = identity_verdict(found, row), fact_verdicts(found, row)
    return Score(row["file"], row["house_has"] in HELD_OUT, identity, facts, has_policy)


def print_table(title: str, scores: list[Score], *, final: bool) -> None:
    print(f"\n{title}\n")
    print("| Issuers | Files | Identified | Misnamed | Policies | Stated facts | Right | Wrong |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for issuers, sides in PARTS if final else PARTS[:1]:
        part = [score for score in scores if score.is_held_out in sides]
        identities = Counter(score.identity for score in part)
        facts = Counter(each for score in part for each in score.facts.values())
        stated, wrong = facts.total() - facts["made up"], facts["wrong"] + facts["made up"]
        print(
            f"| {issuers} | {len(part)} | {identities['right']} | {identities['wrong']} "
            f"| {sum(score.has_policy for score in part)} | {stated} "
            f"| {facts['right'] / stated:.1%} | {wrong / stated:.1%} |"
        )
    for score in (score for score in scores if not score.is_held_out):
        policy = "right" if score.has_policy else "wrong"
        verdicts = {"identity": score.identity, "policy": policy, **score.facts}
        if missed := [f"{name} {each}" for name, each in verdicts.items() if each != "right"]:
            print(f"{score.file}: {', '.join(missed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("text", "scans"), default="text")
    parser.add_argument("--short", action="store_true", help="scan only as far as each policy goes")
    parser.add_argument("--final", action="store_true", help="also score the held-out issuers")
    options = parser.parse_args()
    if options.part == "scans":
        tables = {"French KIDs, scanned": scan_scores(shortened if options.short else bytes)}
    else:
        tables = {
            "Polish and Italian documents": text_scores(LANGUAGES),
            "French KIDs": text_scores(KIDS),
            "The facts that rules need": rule_fact_scores(),
        }
    for title, scores in tables.items():
        print_table(title, list(scores), final=options.final)


if __name__ == "__main__":
    main()
