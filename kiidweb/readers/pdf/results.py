"""What reading a PDF gives. Every value is right or blank, and keeps its page."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

from kiidweb.core.errors import Refused

if TYPE_CHECKING:
    from kiidweb.readers.pdf.text_layers import TextLayer

POLICY_PAGES = 4
"""The most that one policy is taken to span."""
FACTS = ("date", "risk", "holding_years", "ongoing_costs", "sfdr", "currency", "benchmark")


class DocumentType(StrEnum):
    KIID = "KIID"
    KID = "KID"
    PROSPECTUS = "prospectus"
    OTHER = "other"


@dataclass(frozen=True)
class Extract:
    """One fund's part of a PDF. Pages are counted from 1."""

    name: str = ""
    house: str = ""
    isins: tuple[str, ...] = ()
    language: str = ""
    page: int = 1
    """The page on which the policy begins."""
    policy: str = ""
    document_type: DocumentType = DocumentType.OTHER
    date: str | None = None
    """YYYY-MM-DD."""
    risk: int | None = None
    holding_years: float | None = None
    ongoing_costs: float | None = None
    """Percent a year: management and other operating costs, without transaction costs."""
    sfdr: int | None = None
    currency: str | None = None
    benchmark: str | None = None
    pages: dict[str, int] = field(default_factory=dict)
    """For the name, house, ISINs and each fact that was found, by the field's name."""
    ocr_pages: tuple[int, ...] = ()
    """The pages that were read from their picture."""
    doubts: tuple[str, ...] = ()
    """Why a person should look at it, a sentence each."""

    @property
    def facts(self) -> dict[str, str | float]:
        """Those that the document states."""
        return {name: value for name in FACTS if (value := getattr(self, name)) is not None}


class NoPolicy(Refused):
    """The PDF opens, but no policy can be taken from it."""

    def __init__(self, reason: str, partial: Extract | None = None) -> None:
        super().__init__(reason)
        self.partial = partial or Extract()


@dataclass(frozen=True)
class Reading:
    """A PDF with its extracts, or with the reason that there are none."""

    file: str
    content: bytes = field(default=b"", repr=False)
    """Empty if the file does not open."""
    extracts: tuple[Extract, ...] = ()
    error: str = ""
    partial: Extract | None = None
    """What a refused PDF still told, for a person to complete. None if it does not open."""
    scans: dict[int, "TextLayer"] = field(default_factory=dict, repr=False)
    """The lines of each page that OCR read, by its number."""
