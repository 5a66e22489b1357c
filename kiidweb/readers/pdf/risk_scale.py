"""The risk class that a document shows only by shading one box of the scale from 1 to 7."""

from collections import Counter
from itertools import pairwise

from kiidweb.readers.pdf.pages import Page
from kiidweb.readers.pdf.words import Word

CLASSES = 7
PIXELS_A_POINT = 2
SAME_SHADE = 8  # of 255
OTHER_SHADE = 20


def shaded_class(page: Page) -> int | None:
    """The box that differs from six alike. A scale that runs through a rainbow tells nothing."""
    scale = _scale(page.words) if not page.is_recognised else []
    if not scale:
        return None
    picture = page.picture(PIXELS_A_POINT)
    shades = []
    for digit in scale:
        box = digit.left - 3, digit.baseline - 0.7 * digit.size, digit.right + 3, digit.baseline
        counts = Counter(picture.crop(tuple(int(PIXELS_A_POINT * x) for x in box)).tobytes())  # type: ignore[arg-type]
        shades.append(counts.most_common(1)[0][0])
    usual = sorted(shades)[CLASSES // 2]
    odd = [index for index, shade in enumerate(shades) if abs(shade - usual) > SAME_SHADE]
    return odd[0] + 1 if len(odd) == 1 and abs(shades[odd[0]] - usual) > OTHER_SHADE else None


def _scale(words: list[Word]) -> list[Word]:
    """The digits 1 to 7 in a row, evenly spaced. Empty unless the page has just one such row."""
    digits = sorted(
        (w for w in words if len(w.text) == 1 and w.text.isdigit()), key=lambda w: w.left
    )
    rows = []
    for one in (digit for digit in digits if digit.text == "1"):
        level = (d for d in digits if abs(d.baseline - one.baseline) < 0.6 * one.size)
        # The chosen box is often printed over the plain one.
        row = list({d.text: d for d in level if d.left >= one.left}.values())
        steps = [right.left - left.left for left, right in pairwise(row)]
        if "".join(d.text for d in row) == "1234567" and max(steps) < 1.5 * min(steps):
            rows.append(row)
    return rows[0] if len(rows) == 1 else []
