"""How much of the reference KIDs is read right, as text and as scans."""

import argparse
import io
import random
import re
from collections.abc import Callable
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from benchmarks.reference import DATA, Row, read_rows
from kiidweb.readers.pdf.batch import read_pdf
from kiidweb.readers.pdf.results import Extract

FOLDER = DATA / "kid"
FACTS = ("date", "risk", "holding_years", "ongoing_costs", "sfdr")
# A third of the houses, kept out of sight while the reader was written.
HELD_OUT = {"Algebris", "Carmignac", "DWS", "Franklin", "M&G", "MSIM", "Nordea", "Paribas", "UBP"}
SCAN_DPI = 200
ENOUGH_OVERLAP = 0.75


def read(content: bytes) -> Extract:
    return next(iter(read_pdf("", content).extracts), Extract())


def is_identified(found: Extract, expected: Row) -> bool:
    """A property company's register number has the shape of an ISIN, but is none."""
    has_isin = (
        not found.isins if expected["isin"].startswith("SCPI") else expected["isin"] in found.isins
    )
    return (
        has_isin
        and expected["name_has"].casefold() in found.name.casefold()
        and expected["house_has"].casefold() in found.house.casefold()
    )


def verdicts(found: Extract, expected: Row) -> list[str]:
    """For each stated fact: right, wrong or blank."""

    def verdict(fact: str) -> str:
        value, stated = getattr(found, fact), expected[fact]
        if value is None:
            return "blank"
        return "right" if value == (stated if fact == "date" else float(stated)) else "wrong"

    return [verdict(fact) for fact in FACTS if expected[fact]]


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


def print_accuracy(rows: list[Row], content: Callable[[Path], bytes], texts: bool) -> None:
    found = {row["file"]: read(content(FOLDER / row["file"])) for row in rows}
    layer = found if texts else {name: read((FOLDER / name).read_bytes()) for name in found}
    print("| Houses | KIDs | Identified | Facts | Right | Wrong | Policies that overlap |")
    print("|---|---|---|---|---|---|---|")
    for title, sides in (("Developed on", {False}), ("Held out", {True}), ("All", {False, True})):
        part = [row for row in rows if (row["house_has"] in HELD_OUT) in sides]
        judged = [each for row in part for each in verdicts(found[row["file"]], row)]
        identified = sum(is_identified(found[row["file"]], row) for row in part)
        shared = [overlap(found[row["file"]].policy, layer[row["file"]].policy) for row in part]
        right, wrong = (judged.count(verdict) / len(judged) for verdict in ("right", "wrong"))
        print(
            f"| {title} | {len(part)} | {identified} | {len(judged)} | {right:.1%} | {wrong:.1%} "
            f"| {sum(share >= ENOUGH_OVERLAP for share in shared)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("text", "scans"), default="text")
    parser.add_argument("--short", action="store_true", help="scan only as far as each policy goes")
    options = parser.parse_args()
    rows = read_rows(FOLDER / "expected.csv")
    if options.part == "text":
        print_accuracy(rows, Path.read_bytes, texts=True)
    else:
        cut = shortened if options.short else bytes
        print_accuracy(rows, lambda path: scanned(cut(path.read_bytes()), path.name), texts=False)


if __name__ == "__main__":
    main()
