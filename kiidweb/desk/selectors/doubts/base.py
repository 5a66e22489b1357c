from typing import NamedTuple

from kiidweb.desk.selectors.arrays import TaxonomyArrays


class Doubt(NamedTuple):
    """A reason to look at the fund in this row of a taxonomy's arrays."""

    row: int
    column: TaxonomyArrays
    reason: str
