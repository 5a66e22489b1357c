"""Matching a prospectus's sub-funds to known funds. Uncertain matches go to an analyst."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.readers.pdf.results import Extract
from kiidweb.readers.pdf.wordings import folded
from kiidweb.readers.sheets.records import Record
from kiidweb.readers.sheets.share_classes import fund_key, fund_name
from kiidweb.transfer.models import QueuedDocument

# The least similarity of two names, out of 100, for a fund to be offered as a candidate.
CLOSE = 90
MOST_CANDIDATES = 5
_SIGNS = str.maketrans({"$": " dollar ", "€": " euro ", "£": " pound ", "¥": " yen "})
_LEGAL_WORDS = frozenset("ucits etf fund funds fonds sicav plc the".split())


class KnownShareClass(NamedTuple):
    """A share class that is stored, or that the same import brings."""

    code: str
    isin: str
    name: str
    house: str
    fund: int | str


class Match(NamedTuple):
    """The ids of matching share classes. If both lists are empty, the sub-fund is a new fund."""

    certain: Sequence[str] = ()
    candidates: Sequence[str] = ()


def name_key(name: str) -> str:
    """Return a key that is equal for a fund's share classes, but tells "$ Bond" from "€ Bond"."""
    return fund_key(name.translate(_SIGNS))


class SubFundIndex:
    def __init__(self, records: Iterable[Record]) -> None:
        rows = ShareClass.objects.exclude(fund__state=Fund.State.STAGED).values_list(
            "code", "isin", "name", "fund__house", "fund"
        )
        known = {r.id: KnownShareClass(r.id, r.isin, r.name, r.house, r.original) for r in records}
        known |= {each.code: each for each in map(KnownShareClass._make, rows)}
        self.by_isin = {each.isin or each.code: each for each in known.values()}
        self.by_fund, self.by_key = defaultdict(list), defaultdict(list)
        self.by_word: defaultdict[str, list[KnownShareClass]] = defaultdict(list)
        for each in known.values():
            self.by_fund[each.fund].append(each.code)
            self.by_key[name_key(each.name)].append(each)
            for word in {_first_word(each.name), _first_word(each.house)} - {""}:
                self.by_word[word].append(each)
        answered = QueuedDocument.objects.filter(kind=QueuedDocument.Kind.MATCH).exclude(fund=None)
        self.answers = {(q.found["house"], q.found["name"]): q.fund_id or 0 for q in answered}

    def match(self, sub_funds: Sequence[Extract]) -> list[Match]:
        """Match all the sub-funds of one prospectus.

        A fund that certainly matches one of them is not offered as a candidate for another.
        """
        certain = [self._certain(each) for each in sub_funds]
        taken = {code for codes in certain for code in codes}
        return [
            Match(codes) if codes else Match(candidates=self._close(each, taken))
            for each, codes in zip(sub_funds, certain, strict=True)
        ]

    def _certain(self, sub_fund: Extract) -> list[str]:
        funds = [self.by_isin[isin].fund for isin in sub_fund.isins if isin in self.by_isin]
        if not funds and (answer := self.answers.get((sub_fund.house, sub_fund.name))):
            funds = [answer]
        if not funds and sub_fund.name:
            namesakes = self.by_key.get(name_key(sub_fund.name), ())
            funds = [each.fund for each in namesakes if _is_of_house(each, sub_fund)]
            # "Money Market EUR" and "Money Market USD" have one key, and may be two funds.
            if len(set(funds)) > 1:
                funds = [
                    each.fund for each in namesakes if folded(each.name) == folded(sub_fund.name)
                ]
        return [code for fund in dict.fromkeys(funds) for code in self.by_fund.get(fund, ())]

    def _close(self, sub_fund: Extract, taken: set[str]) -> list[str]:
        words = _words(sub_fund.name)
        near = [
            *self.by_key.get(name_key(sub_fund.name), ()),
            *self.by_word.get(_first_word(sub_fund.name), ()),
            *self.by_word.get(_first_word(sub_fund.house), ()),
        ]
        scores: dict[int | str, tuple[float, str]] = {}
        for each in (each for each in near if each.code not in taken):
            theirs = _words(each.name)
            score = fuzz.ratio(" ".join(words), " ".join(theirs))
            shorter, longer = sorted((set(words), set(theirs)), key=len)
            if score >= CLOSE or (len(shorter) > 1 and shorter <= longer):
                scores.setdefault(each.fund, (score, each.code))
        return [code for _, code in sorted(scores.values(), reverse=True)[:MOST_CANDIDATES]]


def _is_of_house(known: KnownShareClass, sub_fund: Extract) -> bool:
    """Whether a known fund is of the sub-fund's house. Many houses have a "Global Equity"."""
    brands = {_first_word(sub_fund.house), _first_word(sub_fund.name)} - {""}
    return _first_word(known.house) in brands


def _words(name: str) -> list[str]:
    words = re.findall(r"\w+", folded(fund_name(name.translate(_SIGNS))))
    return [word for word in words if word not in _LEGAL_WORDS]


def _first_word(name: str) -> str:
    return word[0] if (word := re.search(r"\w+", folded(name))) else ""
