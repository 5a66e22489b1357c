"""The rows of a taxonomy's decision table and category table, as an expert wrote them.

Their cells are plain text that names attributes and the classes of other taxonomies. The modules
`decision_tables` and `category_tables` parse and evaluate them.
"""

from dataclasses import dataclass

MAX_RULES = 2000
MAX_INPUTS = 40
MAX_CELL_LENGTH = 2000
MASTER = "(master)"
"""What a rule gives, in place of a class, to say that a feeder takes its master fund's class."""
MASTER_ISIN = "master_isin"
NAME, COMPANY, POLICY = OF_THE_FUND = ("name", "company", "policy")

Cells = tuple[tuple[str, str], ...]
"""The filled cells of a row, as (column heading, text) pairs."""


@dataclass(frozen=True)
class DecisionRule:
    name: str
    gives: str
    """The key of a class, or MASTER."""
    cells: Cells = ()

    @property
    def where(self) -> str:
        return _in_words(self.cells) or "always"


@dataclass(frozen=True)
class CategoryRow:
    """The classes that a category stands for. A taxonomy with no cell may have any class."""

    category: str
    """The key of a class of the taxonomy that has the table."""
    cells: Cells = ()

    @property
    def where(self) -> str:
        return _in_words(self.cells) or "any classes"


def _in_words(cells: Cells) -> str:
    return ", ".join(f"{heading} “{cell}”" for heading, cell in cells)
