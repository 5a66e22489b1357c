"""The inputs of share classes that are not in the corpus, so that rules can read them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.fund_inputs import FundInputs, Master, ShareClassRow
from kiidweb.corpus.models import Attribute, Fund
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.selectors.rule_inputs import MASTER_DEPTH, share_classes_by_isin
from kiidweb.readers.pdf.policy_facts import facts_in_text
from kiidweb.readers.pdf.results import FACTS
from kiidweb.readers.sheets.values import is_ambiguous, notation_of, sort_keys, type_of
from kiidweb.taxonomy.cells import NO_VALUE, InputValue
from kiidweb.taxonomy.tables import COMPANY, MASTER_ISIN, NAME, POLICY


class Unstored(NamedTuple):
    name: str
    policy: str
    language: str = ""
    company: str = ""
    isin: str = ""
    attributes: Mapping[str, str] | None = None
    """By heading."""
    sentences: Mapping[str, str] | None = None
    """By heading, where a document was read for its facts. Otherwise the policy is read."""


def inputs_for(reader: Reader, given: Sequence[Unstored]) -> list[FundInputs]:
    """Each as a fund with no labels. A master is looked for in the corpus, and then among these."""
    wanted = reader.scheme.decision_tables.inputs
    facts = [_facts(each, wanted) for each in given]
    _read_numbers(facts, wanted - {NAME, COMPANY, POLICY})
    alone = [
        FundInputs(
            [ShareClassRow(0, 0, "", each.isin, each.name, each.company, Fund.State.LIVE)],
            (),
            {0: own},
        )
        for each, own in zip(given, facts, strict=True)
    ]
    isins = [own.get(MASTER_ISIN, NO_VALUE).text.upper() for own in facts]
    stored = share_classes_by_isin(set(isins) - {""})
    inputs = reader.inputs_of({fund_id for _, fund_id in stored.values()}) if stored else {}
    in_corpus = {isin: Master(pk, inputs[fund_id]) for isin, (pk, fund_id) in stored.items()}
    funds = alone
    for _ in range(MASTER_DEPTH if any(isins) else 0):
        here = zip(given, funds, strict=True)
        masters = {each.isin: Master(0, fund) for each, fund in here if each.isin} | in_corpus
        funds = [
            fund._replace(masters={0: masters[isin]}) if isin in masters else fund
            for fund, isin in zip(alone, isins, strict=True)
        ]
    return funds


def _facts(given: Unstored, wanted: set[str]) -> dict[str, InputValue]:
    facts, sentences = {}, given.sentences or {}
    if given.sentences is None and not wanted.isdisjoint(FACTS):
        for name, fact in facts_in_text(given.policy, given.language).items():
            facts[name] = InputValue(fact_text(fact.value), sentence=fact.sentence)
    for heading, text in (given.attributes or {}).items():
        if text:
            facts[spelling_key(heading)] = InputValue(text, sentence=sentences.get(heading, ""))
    texts = {NAME: given.name, COMPANY: given.company, POLICY: given.policy}
    return facts | {key: InputValue(text) for key, text in texts.items()}


def _read_numbers(facts: Sequence[dict[str, InputValue]], keys: set[str]) -> None:
    """Give each value its number, unless neither its column nor the corpus shows the notation."""
    usual = dict(Attribute.objects.filter(key__in=keys).values_list("key", "notation"))
    for key in keys:
        cells = {own[key].text for own in facts if key in own}
        notation = notation_of(cells, kind := type_of(cells)) or usual.get(key, "")
        numbers = sort_keys(cells, kind, notation)
        for own in facts:
            if (value := own.get(key)) and (notation or not is_ambiguous(value.text)):
                own[key] = value._replace(number=numbers[value.text])
