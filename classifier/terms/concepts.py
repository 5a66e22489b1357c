"""The top-level concepts that a financial term belongs to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Concept:
    name: str
    definition: str = ""

    @property
    def described(self) -> str:
        return f"{self.name}: {self.definition}" if self.definition else self.name


FINSIM_CONCEPTS = (
    Concept(
        "Bonds",
        "Debt securities, such as bonds, notes and debentures, whose issuer pays interest and "
        "repays the principal at maturity.",
    ),
    Concept(
        "Credit Index",
        "An index or standard basket of credit default swaps, which tracks the credit risk of a "
        "set of corporate or sovereign borrowers.",
    ),
    Concept(
        "Equity Index",
        "A stock market index, which tracks the share prices of the companies of a country, "
        "sector or size.",
    ),
    Concept(
        "Forward",
        "A private, over-the-counter contract to buy or sell an asset or a currency on a later "
        "date, at a price agreed today.",
    ),
    Concept(
        "Funds",
        "Collective investment schemes, trusts and investment companies, which pool their "
        "investors' money in a managed portfolio.",
    ),
    Concept(
        "Future",
        "A standardised futures contract, traded on an exchange and settled daily, to deliver an "
        "asset on a later date.",
    ),
    Concept(
        "MMIs",
        "Money market instruments: liquid short-term debt, such as Treasury bills, commercial "
        "paper and bank deposits.",
    ),
    Concept(
        "Option",
        "A contract that gives the right, without the obligation, to buy (a call) or sell (a put) "
        "an asset at a strike price.",
    ),
    Concept(
        "Stocks",
        "Equity securities: common or preferred shares in the ownership of a company, and the "
        "rights and receipts that stand for them.",
    ),
    Concept(
        "Swap",
        "A contract in which two parties exchange streams of payments, tied to interest rates, "
        "currencies, returns or a default.",
    ),
)
"""The ten concepts of the FinSim shared tasks. The definitions are this project's own."""
