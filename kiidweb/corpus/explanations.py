"""Why a table gave a share class its class, in words that a client can read."""

from collections.abc import Iterator
from typing import NamedTuple

from kiidweb.corpus.derivation import NO_OUTCOME, Methodology, Outcomes
from kiidweb.corpus.fact_wording import with_unit, wording_of
from kiidweb.corpus.models import Conflict, OutcomeValue, Source
from kiidweb.readers.pdf.sentences import sentence_around
from kiidweb.taxonomy.cells import NO_VALUE, Cell, ClassCell, InputValue, PhraseCell
from kiidweb.taxonomy.decision_tables import Facts
from kiidweb.taxonomy.tables import MASTER, MASTER_ISIN, POLICY

LONGEST_VALUE = 120
MOST_PHRASES = 3


class Explanation(NamedTuple):
    why: str
    evidence: str = ""
    """The sentences of the fund's document that state the values."""


def explain(
    methodology: Methodology, taxonomy_id: int, facts: Facts, outcomes: Outcomes
) -> Explanation:
    """Explain an outcome that a rule or a category table gave."""
    outcome, taxonomy = outcomes[taxonomy_id], methodology.by_id[taxonomy_id]
    if outcome.rule and outcome.category == outcome.rule_category:
        return explain_rule(methodology, taxonomy_id, outcome.rule, facts, outcomes)
    for key, table in methodology.scheme.category_tables.items():
        leading = outcomes.get(methodology.ids[key], NO_OUTCOME)
        category = table.own.resolve(leading.category)
        if category and taxonomy.key in table.allowed_by(category):
            return Explanation(f"It follows from {_classified(methodology, key, outcomes)}.")
    table = methodology.scheme.category_tables[taxonomy.key]
    known = (key for key in table.columns if _outcome(methodology, key, outcomes).applies)
    classes = filter(None, (_classified(methodology, key, outcomes) for key in known))
    return Explanation(f"The category table gives it for {', '.join(classes) or 'every fund'}.")


def explain_loss(before: OutcomeValue, after: OutcomeValue) -> Explanation | None:
    """Explain why a table no longer gives or allows an outcome. None if a label changed it."""
    if after.source not in ("", Source.MODEL):
        return None
    if after.conflict == Conflict.CONTRADICTION:
        return Explanation("The category does not go with the classes, so it is left out.")
    if not before.by_table:
        return None
    if before.rule and before.category == before.rule_category:
        return Explanation(f"The rule “{before.rule}” no longer gives a class.")
    return Explanation("The category table no longer gives a class.")


def explain_rule(
    methodology: Methodology, taxonomy_id: int, name: str, facts: Facts, outcomes: Outcomes
) -> Explanation:
    """The rule's name, and the values that it read."""
    scheme = methodology.scheme
    rule = scheme.decision_tables.by_name.get((methodology.by_id[taxonomy_id].key, name))
    if rule is None:
        return Explanation(f"Rule “{name}”.")
    said, sentences = [], list[str]()
    for key, cell in rule.cells:
        if isinstance(cell, ClassCell):
            answer = scheme.rules[key].name_of(_outcome(methodology, key, outcomes).category)
            said.append(f"{scheme.names[key]} is {f'“{answer}”' if answer else 'blank'}")
        else:
            value = facts.get(key, NO_VALUE)
            said.append(_matched(scheme.decision_tables.headings[key], cell, value))
            sentences += _sentences(key, cell, value)
    if rule.gives == MASTER:
        said.append(
            f"its master {(master := facts.get(MASTER_ISIN, NO_VALUE)).text} has this class"
        )
        sentences.append(master.sentence)
    why = f"Rule “{name}”: {', '.join(said) or 'no earlier rule matches'}."
    return Explanation(why, " ".join(dict.fromkeys(filter(None, sentences))))


def _matched(heading: str, cell: Cell, value: InputValue) -> str:
    if not value.text:
        return f"{wording_of(heading).title} is blank"
    if not isinstance(cell, PhraseCell):
        return f"{wording_of(heading).title} is “{with_unit(heading, value.text)[:LONGEST_VALUE]}”"
    if place := cell.place_in(value.text):
        return f"the {heading} has “{' '.join(value.text[slice(*place)].split())}”"
    if len(phrases := (*cell.phrases, *cell.wildcards)) > MOST_PHRASES:
        return f"the {heading} has no excluded phrase"
    lacking = " or ".join(f"“{each}”" for each in phrases)
    return f"the {heading} does not have {lacking}" if lacking else f"it has a {heading}"


def _sentences(key: str, cell: Cell, value: InputValue) -> Iterator[str]:
    yield value.sentence
    if key == POLICY and isinstance(cell, PhraseCell) and (place := cell.place_in(value.text)):
        yield value.text[slice(*sentence_around(value.text, *place))].strip()


def _outcome(methodology: Methodology, key: str, outcomes: Outcomes) -> OutcomeValue:
    return outcomes.get(methodology.ids[key], NO_OUTCOME)


def _classified(methodology: Methodology, key: str, outcomes: Outcomes) -> str:
    """A class with what decided it, such as: asset “Equity” (rule “AMF equity”)."""
    scheme, outcome = methodology.scheme, _outcome(methodology, key, outcomes)
    if not outcome.category:
        return ""
    source = f"rule “{outcome.rule}”" if outcome.by_table and outcome.rule else outcome.source
    return f"{scheme.names[key]} “{scheme.rules[key].name_of(outcome.category)}” ({source})"
