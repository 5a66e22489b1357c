"""A run's report as a PDF: summary, loss curves, and a page per taxonomy."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import IO

import numpy as np
from matplotlib import rcParams
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from classifier.reports import Curve, Report, TaxonomyResult, curves_by_taxonomy

# A class called "$5 to $10" is text, not a formula. TrueType fonts keep the text searchable.
rcParams.update({"text.parse_math": False, "font.size": 8, "pdf.fonttype": 42})

A4_LANDSCAPE = (11.7, 8.3)
LINES_PER_PAGE = 30
MOST_CLASSES = 40
LONGEST_NAME = 34


def write_pdf(file: IO[bytes], report: Report) -> None:
    with PdfPages(file) as pdf:
        for page in _pages(report):
            pdf.savefig(page)


def _pages(report: Report) -> Iterator[Figure]:
    lines = [
        ["" if continued else name.capitalize(), line]
        for name, value in report.about.items()
        for continued, line in enumerate(wrap(str(value), 100))
    ]
    lines += [[], ["Test fold", "Funds", "Macro-F1 (95%)", "Soft macro-F1 (95%)", "Far errors"]]
    lines += [[_short(taxonomy), *_headline(result)] for taxonomy, result in report.results.items()]
    for start in range(0, len(lines), LINES_PER_PAGE):
        yield _text_page("Run report", lines[start : start + LINES_PER_PAGE])
    for title, curves in curves_by_taxonomy(report.details.get("curves", [])).items():
        yield _loss_page(title, curves)
    for taxonomy, result in report.results.items():
        if len(result.test):
            yield _taxonomy_page(taxonomy, result)


def _headline(result: TaxonomyResult) -> list[str]:
    if not len(result.test):
        return ["0"]
    found = (result.intervals[name] for name in ("macro_f1", "soft_macro_f1"))
    return [
        f"{len(result.test):,}",
        *(f"{i.value:.3f} ({i.low:.3f} to {i.high:.3f})" for i in found),
        f"{result.scores.far_error_rate:.1%}",
    ]


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _page(title: str) -> Figure:
    page = Figure(A4_LANDSCAPE)
    page.text(0.06, 0.93, title, size=16, weight="bold")
    return page


def _text_page(title: str, lines: Sequence[Sequence[str]]) -> Figure:
    page = _page(title)
    for down, line in enumerate(lines):
        for across, cell in zip((0.06, 0.28, 0.38, 0.6, 0.82), line, strict=False):
            page.text(across, 0.87 - down * 0.027, cell, size=10)
    return page


def _loss_page(title: str, curves: Sequence[Curve]) -> Figure:
    page = _page(f"Loss by epoch: {title}")
    axes = page.add_axes((0.08, 0.1, 0.86, 0.78), xlabel="Epoch", ylabel="Loss")
    for index, curve in enumerate(curves):
        for fold, style in (("training", "o-"), ("validation", "s:")):
            if losses := curve[fold]:
                epochs, label = range(1, len(losses) + 1), f"{fold}: {curve['name']}"
                axes.plot(epochs, losses, style, color=f"C{index}", label=label)
    axes.legend()
    return page


def _taxonomy_page(taxonomy: str, result: TaxonomyResult) -> Figure:
    scores = result.scores
    shown = np.sort(np.argsort(scores.support)[-MOST_CLASSES:])
    names = [_short(result.test.classes[index]) for index in shown]
    places, cells = range(len(shown)), np.ix_(shown, shown)
    whole = len(shown) == len(scores.support)
    page = _page(taxonomy if whole else f"{taxonomy}: the {MOST_CLASSES} largest classes")

    matrix = page.add_axes((0.22, 0.24, 0.5, 0.62), title="True class (row) by predicted class")
    by_row = np.array(result.confusion_by_row())[cells]
    matrix.imshow(by_row, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    matrix.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
    matrix.set_yticks(places, names)
    for (row, column), funds in np.ndenumerate(np.array(scores.confusion)[cells]):
        if funds:
            ink = "white" if by_row[row, column] > 0.6 else "black"
            matrix.text(column, row, funds, ha="center", va="center", color=ink, size=7)

    bars = page.add_axes((0.75, 0.24, 0.19, 0.62), title="F1 (funds)", xlim=(0, 1), yticks=[])
    bars.barh(places, np.array(scores.f1)[shown], color="#b9d3f2")
    bars.set_ylim(matrix.get_ylim())
    for place, index in enumerate(shown):
        label = f"{scores.f1[index]:.2f} ({scores.support[index]:,})"
        bars.text(0.03, place, label if scores.support[index] else "no funds", va="center")
    return page
