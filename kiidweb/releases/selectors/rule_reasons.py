"""What the rules read at the time of a release.

The recorded cause of a class has the values from when the rule first gave it. They may have
changed since, although the class has not.
"""

from collections.abc import Iterator, Sequence

from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.explanations import explain
from kiidweb.corpus.models import Conflict
from kiidweb.corpus.selectors.readings import share_class_rows
from kiidweb.corpus.selectors.releases import DeliveredRow
from kiidweb.corpus.selectors.rule_inputs import facts_of
from kiidweb.releases.selectors.today import CurrentShareClass
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies


def rows_with_reasons(
    share_classes: Sequence[CurrentShareClass], taxonomies: Sequence[Taxonomy]
) -> Iterator[DeliveredRow]:
    """Yield each share class as a release stores it, with the reasons for its rules' classes."""
    methodology = Methodology(live_taxonomies())
    rows = share_class_rows({each.fund for each in share_classes}) if methodology.has_rules else []
    by_id = facts_of(methodology.scheme.decision_tables.inputs, rows) if rows else {}
    facts = {row.code: by_id[row.id] for row in rows}
    for each in share_classes:
        reasons = {
            str(pk): list(explain(methodology, pk, facts.get(each.code, {}), each.outcomes))
            for pk, outcome in sorted(each.outcomes.items())
            # A class that is held for approval does not follow from today's values.
            if outcome.by_table and outcome.conflict != Conflict.HELD
        }
        yield each.as_released(taxonomies)._replace(rule_reasons=reasons or None)
