"""Headings in an issuer's own words, known by being made of one heading's vocabulary alone.

Words are in lower case and without accents. Each list runs English, Italian, German, French,
Spanish.
"""

import re
from collections.abc import Iterable, Sequence

ARTICLES = set("the il l der die das le la les el".split())
# "… of the Sub-Fund", "… de gestion": words that any heading may have.
FILLERS = ARTICLES | set(
    """
    and of investment fund sub product
    e di d del dell investimento gestione fondo comparto prodotto
    und des fonds teilfonds produkts produktes
    et de du investissement placement gestion compartiment produit
    y inversion producto
    """.split()
)

AIM = set(
    """
    objective objectives aim aims goal goals obiettivo obiettivi finalita
    ziel ziele zielsetzung anlageziel anlageziele objectif objectifs objetivo objetivos
    """.split()
)
POLICY = set(
    """
    policy policies strategy strategies politica politiche strategia
    politik strategie anlagepolitik anlagestrategie anlagegrundsatze politique politicas estrategia
    """.split()
)

_INTENDED_INVESTOR = set(
    """
    destinatari destinatario destinatarios
    zielgruppe zielmarkt zielanleger zielkunden anlegerprofil anlegerzielgruppe
    """.split()
)
INVESTOR = _INTENDED_INVESTOR | set(
    """
    investor investors client clients market audience group investitore investitori mercato
    anleger anlegers kleinanleger privatanleger
    investisseur investisseurs souscripteurs clientele public marche
    inversor inversores publico mercado
    """.split()
)
INTENDED = _INTENDED_INVESTOR | set(
    """
    intended target targeted typical type profile tipo profilo riferimento destinato rivolge
    vorgesehene vorgesehener angesprochene typischen profil
    vise vises visee cible cibles concernes destine perfil objetivo dirigido destina destinado
    """.split()
)
# "Inversor minorista al que va dirigido": what may stand between those two.
RETAIL = set(
    """
    retail individual al dettaglio a cui ai quali si detail particulier particuliers auxquels est
    minorista minoristas los que va se
    """.split()
)

RISK = set("risk risks rischio risiko risikoprofil risque riesgo".split())
REWARD = set(
    """
    profile reward rewards return yield profilo rendimento
    risikoprofil ertragsprofil renditeprofil ertrag ertrags rendite
    profil rendement remuneration perfil remuneracion rentabilidad rendimiento
    """.split()
)

# In the other languages, by the stems of the two words.
_INVESTOR_STEMS = re.compile(
    "belegg|investidor|investerar|investor|sijoittaj|inwestor|befektet|investitorul|инвеститор"
    "|επενδυτ|ulagatelj|vlagatelj|ieguldita|investuotoj|investitur|infheisteoir"
)
_RETAIL_STEMS = re.compile(
    "retailbeleg|particuliere b|nao profission|icke-profession|detailinv|ikke-profesjon|yksityis"
    "|indywidualn|retailov|lakossagi|rul individual|непрофесионал|на дребно|ιδιωτ|mal[ie] [uv]lag"
    "|jaeinv|privat\\w+ ieg|neprofesional|mazmenin|konsumatur|miondiola"
)
LONGEST_HEADING = 9  # words


def names_retail_investor(text: str) -> bool:
    is_short = len(text.split()) <= LONGEST_HEADING
    return bool(is_short and _RETAIL_STEMS.search(text) and _INVESTOR_STEMS.search(text))


def is_made_of(words: Sequence[str], *parts: set[str], optional: Iterable[str] = ()) -> bool:
    """Whether there is a word of each part, and no word from elsewhere.

    A wrapped line of prose can pass that test too, but it then opens with an article.
    """
    return (
        all(part.intersection(words) for part in parts)
        and FILLERS.union(optional, *parts).issuperset(words)
        and words[0] not in ARTICLES
    )
