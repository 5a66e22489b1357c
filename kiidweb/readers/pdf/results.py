"""What reading a PDF gives. Every value is right or blank, and keeps its page."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.candidates import Candidate, Support, chosen, ranked
from kiidweb.readers.pdf.sentences import Fact

if TYPE_CHECKING:
    from kiidweb.readers.pdf.text_layers import TextLayer

SHORTEST_POLICY = 15  # words
POLICY_PAGES = 4
"""The most that one policy is taken to span."""
FACTS = (
    *("date", "risk", "holding_years", "ongoing_costs", "sfdr", "currency", "benchmark"),
    *("benchmark_index", "stated_class", "feeder", "master_isin", "equity_min", "equity_max"),
    *("share_class", "hedged"),
)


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
    """As printed."""
    benchmark_index: str | None = None
    """The benchmark's standard name."""
    stated_class: str | None = None
    """The classification that the document states, such as the French regulator's."""
    feeder: bool | None = None
    master_isin: str | None = None
    equity_min: float | None = None
    """The whole fund's exposure to equities, in percent."""
    equity_max: float | None = None
    share_class: str | None = None
    """Its designation, as printed."""
    hedged: bool | None = None
    """Whether this share class is hedged against a currency."""
    by_isin: dict[str, dict[str, Fact]] = field(default_factory=dict)
    """In a document of several share classes, the facts that hold for only one of them."""
    sentences: dict[str, str] = field(default_factory=dict)
    """The words that state each fact, by the field's name."""
    pages: dict[str, int] = field(default_factory=dict)
    """For the name, house, ISINs and each fact that was found, by the field's name."""
    ocr_pages: tuple[int, ...] = ()
    """The pages that were read from their picture."""
    candidates: dict[str, tuple[Candidate, ...]] = field(default_factory=dict)
    """What the name and the house might be, the best supported first."""
    issuer: str = ""
    """A word that its issuer's other documents share: its web address, or else its brand."""

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why a person should look at it, a sentence each."""
        is_key_document = self.document_type is not DocumentType.PROSPECTUS
        doubts = {
            self._blank("name", "fund's name"): not self.name,
            self._blank("house", "house"): is_key_document and not self.house,
            "No ISIN was found.": is_key_document and not self.isins,
            "The policy is very short.": is_key_document
            and len(self.policy.split()) < SHORTEST_POLICY,
        }
        return tuple(doubt for doubt, holds in doubts.items() if holds)

    @property
    def facts(self) -> dict[str, str | float]:
        """Those that the document states."""
        return {name: value for name in FACTS if (value := getattr(self, name)) is not None}

    def with_facts(self, facts: dict[str, Fact]) -> "Extract":
        """These fields filled, each with its page and sentence."""
        return replace(
            self,
            pages=self.pages | {name: fact.page for name, fact in facts.items()},
            sentences=self.sentences | {n: f.sentence for n, f in facts.items() if f.sentence},
            **{name: fact.value for name, fact in facts.items()},
        )

    def with_known_houses(self, is_known: Callable[[str], bool]) -> "Extract":
        """A house that is already in the register may settle which candidate is meant."""
        if self.house or not self.candidates.get("house"):
            return self
        houses = ranked(
            house.with_support(Support.IN_REGISTER) if is_known(house.value) else house
            for house in self.candidates["house"]
        )
        return replace(self, house=chosen(houses), candidates=self.candidates | {"house": houses})

    def offered(self) -> dict[str, list[dict[str, Any]]]:
        """Return the candidates for each field that stayed blank, as JSON values."""
        return {
            name: [{"value": each.value, "support": each.reasons} for each in candidates]
            for name, candidates in self.candidates.items()
            if candidates and not getattr(self, name)
        }

    def of_share_class(self, isin: str) -> "Extract":
        return self.with_facts(self.by_isin.get(isin, {}))

    def _blank(self, field: str, word: str) -> str:
        return (
            f"The {word} is not certain." if self.candidates.get(field) else f"No {word} was found."
        )


class NoPolicy(Refused):
    """The PDF opens, but no policy can be taken from it."""

    def __init__(self, reason: str, partial: Extract | None = None) -> None:
        super().__init__(reason)
        self.partial = partial or Extract()


@dataclass(frozen=True)
class PdfResult:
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
