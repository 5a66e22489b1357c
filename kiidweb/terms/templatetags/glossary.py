"""Template tags that show the glossary on other apps' pages."""

import json
from typing import Any

from django import template

from classifier.terms.glossary import Glossary
from kiidweb.accounts.models import User
from kiidweb.corpus.models import Fund
from kiidweb.terms.selectors.glossary import all_concepts, concept_key, current_glossary

register = template.Library()


@register.inclusion_tag("terms/instruments.html")
def instruments(fund: Fund, glossary: Glossary | None = None) -> dict[str, Any]:
    """The kinds of instrument that a fund's text names, and where it names them."""
    text = fund.document.text
    mentions = (glossary or current_glossary()).find(text)
    phrases: dict[str, dict[str, str]] = {}
    for start, end, concept in mentions:
        phrases.setdefault(concept, {})[concept_key(text[start:end])] = text[start:end]
    named = [(concept, list(phrases[concept].values())) for concept in sorted(phrases)]
    return {"fund": fund, "named": named, "mentions": json.dumps(mentions)}


@register.inclusion_tag("terms/policy_tools.html")
def policy_tools(user: User) -> dict[str, Any]:
    return {"can_add": user.is_analyst, "concepts": all_concepts()}
