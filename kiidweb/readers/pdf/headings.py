"""The headings that the regulations prescribe, and the variants that issuers print.

A KIID's come from Regulation (EU) 583/2010, a KID's from 1286/2014 and 2017/653. Each list runs
English, Italian, German, French, Spanish. Case, accents, spacing and punctuation do not count, and
a long heading may be a few letters off, so plurals and elisions need no entry of their own.
A heading that is in no list may still be one of the `paraphrases`.
"""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache, partial

from rapidfuzz import fuzz, process

from kiidweb.readers.pdf import paraphrases
from kiidweb.readers.pdf.pieces import BULLET, Piece


class Heading(Enum):
    TITLE = auto()
    PREAMBLE = auto()
    POLICY = auto()
    WHAT_IS_IT = auto()
    OBJECTIVES = auto()
    PARTICULARS = auto()
    INVESTOR = auto()
    RISK = auto()


_WORDINGS = {
    Heading.TITLE: """
        Key investor information; Key investor information document; Key information document;
        Informazioni chiave per gli investitori; Documento contenente le informazioni chiave;
        Documento contenente le informazioni chiave per gli investitori;
        Wesentliche Anlegerinformationen; Wesentliche Informationen für den Anleger;
        Kundeninformationsdokument; Basisinformationsblatt;
        Informations clés pour l'investisseur; Document d'informations clés;
        Document d'information clé pour l'investisseur;
        Datos fundamentales para el inversor; Documento de datos fundamentales;
        Documento de datos fundamentales para el inversor""",
    Heading.PREAMBLE: """
        Purpose; Product; Scopo; Prodotto; Zweck; Produkt; Produit; Objet; Finalidad; Producto""",
    Heading.POLICY: """
        Objectives and investment policy; Objectives & investment policy;
        Investment objectives and policy; Investment objective & policies; Objectives and policy;
        Investment objective and investment policy; Objectives, process and policies;
        Obiettivi e politica d'investimento; Finalità e politica di investimento;
        Obiettivi, processo e politiche; Obiettivo e politica;
        Ziele und Anlagepolitik; Anlageziele und Anlagepolitik; Anlageziele und -politik;
        Ziele und Anlagestrategie; Anlageziel und Anlagestrategie; Ziele, Prozess und Politik;
        Objectifs et politique d'investissement; Objectifs et politique de placement;
        Description des objectifs et de la politique d'investissement;
        Objectif de gestion et politique d'investissement; Objectifs, processus et politiques;
        Objetivos y política de inversión; Objetivos, proceso y políticas""",
    Heading.WHAT_IS_IT: """
        What is this product; What is the product; What is this fund; What type of product is this;
        What does this product consist of;
        Cos'è questo prodotto; Che cos'è il prodotto; In cosa consiste questo prodotto;
        Um welche Art von Produkt handelt es sich; Um welches Produkt handelt es sich;
        En quoi consiste ce produit; Qu'est-ce que ce produit;
        Qué es este producto; En qué consiste este producto""",
    Heading.OBJECTIVES: """
        Objectives; Objective; Investment objective; Investment policy; Investment strategy;
        Fund objective; Objectives of the fund; Objectives of the product;
        Obiettivi; Obiettivo; Obiettivo d'investimento; Politica d'investimento;
        Ziele; Ziel; Anlageziel; Anlageziele; Anlagepolitik; Anlagestrategie;
        Objectifs; Objectif; Objectif de gestion; Objectif d'investissement;
        Politique d'investissement; Stratégie d'investissement; Objectifs du produit;
        Objetivos; Objetivo; Objetivo de gestión; Objetivo de inversión; Política de inversión""",
    Heading.PARTICULARS: """
        Type; Type of product; Term; Product data; Depositary; Insurance benefits;
        Tipo; Tipo di prodotto; Durata; Termine; Depositario; Prestazioni assicurative;
        Art; Typ; Produktart; Laufzeit; Produktdaten; Verwahrstelle; Depotbank;
        Type de produit; Durée; Dépositaire; Tipo de producto; Plazo; Duración""",
    Heading.INVESTOR: """
        Intended retail investor; Intended investor; Target investor; Target market;
        Retail investor profile; Investor profile; Targeted retail investors;
        Who is this product for; Who is this product suitable for;
        Investitori al dettaglio a cui si intende commercializzare il prodotto;
        Tipo di investitore al dettaglio a cui si intende commercializzare il prodotto;
        Investitori al dettaglio destinatari; Investitori al dettaglio di riferimento;
        Investitori al dettaglio interessati; Investitore al dettaglio previsto;
        Investitori al dettaglio; Investitori destinatari; Investitori di riferimento;
        Investitore al dettaglio a cui è destinato il prodotto; Mercato di riferimento;
        Kleinanleger-Zielgruppe; Zielgruppe; Anlegerzielgruppe; Vorgesehener Kleinanleger;
        Investisseurs de détail visés; Investisseurs visés; Investisseurs particuliers visés;
        Investisseurs ciblés; Marché cible;
        Inversor minorista al que va dirigido; Inversor minorista al que va dirigido el producto;
        Inversor minorista previsto; Inversor minorista objetivo; Inversor al que va dirigido;
        Inversores minoristas a los que va dirigido; Público objetivo""",
    # The last line is the label of the risk scale, for a heading that is a picture.
    Heading.RISK: """
        Risk and reward profile; Risk & reward profile; Risk and return profile; Risk profile;
        Risk and reward;
        Profilo di rischio e di rendimento; Profilo di rischio/rendimento;
        Risiko- und Ertragsprofil; Risiko- und Renditeprofil; Risiko-Rendite-Profil;
        Ertrags- und Risikoprofil; Chancen- und Risikoprofil;
        Profil de risque et de rendement; Profil de risque/rendement;
        Perfil de riesgo y remuneración; Perfil de riesgo y rentabilidad;
        Perfil de riesgo y rendimiento;
        Lower risk; Rischio più basso; Geringeres Risiko; Risque plus faible; Menor riesgo""",
}

# A KID's question about risks starts the same in every translation, and ends in many ways.
_RISK_QUESTION = """
    What are the risks and; Quali sono i rischi e; Welche Risiken bestehen und;
    Quels sont les risques et; Qué riesgos corro y; Cuáles son los riesgos y"""

# From the statement that opens both documents: "It is not marketing material. The information is
# required by law to help you understand..."
_STATEMENT = """
    not marketing material; information is required by law;
    non si tratta di un documento promozionale; hanno lo scopo di aiutar;
    nicht um Werbematerial; Informationen sind gesetzlich vorgeschrieben;
    pas d'un document promotionnel; pas d'un document à caractère commercial;
    conformément à une obligation légale;
    no se trata de material; no es material comercial; la ley exige que se facilite;
    información exigida por ley"""

LONGEST = 90
_SHORTEST_INEXACT = 12
_SIMILARITY = 89
_NUMBERING = re.compile(rf"^({BULLET}|[IVX]+\.|\d[.)]?|[a-e]\))\s+")
_ABBREVIATION = re.compile(r"[(\-–]\s*\W?(KII?D|DICI?|DFI|BIB)\W*$")


def letters(text: str) -> str:
    """The text with all that varies between two printings of it taken out."""
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", text).casefold())


_HEADINGS = {letters(each): kind for kind, text in _WORDINGS.items() for each in text.split(";")}
_STATEMENT_PARTS = [letters(part) for part in _STATEMENT.split(";")]
_RISK_OPENINGS = tuple(map(letters, _RISK_QUESTION.split(";")))


def statement_parts(text: str) -> set[str]:
    """The phrases of the opening statement that the text has."""
    squeezed = letters(text)
    return {part for part in _STATEMENT_PARTS if part in squeezed}


def has_statement(text: str) -> bool:
    return bool(statement_parts(text))


def has_title(text: str) -> bool:
    squeezed = letters(text)
    return any(kind is Heading.TITLE and key in squeezed for key, kind in _HEADINGS.items())


@lru_cache(maxsize=4096)
def heading_named(text: str) -> Heading | None:
    """The heading that this whole text is, if any. Prose that mentions one is not a heading."""
    text = _ABBREVIATION.sub("", _NUMBERING.sub("", text)).lstrip("¿").strip()
    if len(text) > LONGEST or not text[:1].isupper() or text[-1] in '.,;"“”»':
        return None
    return _listed(letters(text)) or _paraphrased(text)


def _listed(key: str) -> Heading | None:
    if key.startswith(_RISK_OPENINGS):
        return Heading.RISK
    if len(key) < _SHORTEST_INEXACT:
        return _HEADINGS.get(key)
    match = process.extractOne(key, list(_HEADINGS), scorer=fuzz.ratio, score_cutoff=_SIMILARITY)
    return _HEADINGS[match[0]] if match else None


def _paraphrased(text: str) -> Heading | None:
    is_made_of = partial(paraphrases.is_made_of, list(map(letters, re.findall(r"\w+", text))))
    if is_made_of(paraphrases.AIM, paraphrases.POLICY):
        return Heading.POLICY
    if is_made_of(paraphrases.AIM) or is_made_of(paraphrases.POLICY):
        return Heading.OBJECTIVES
    if is_made_of(paraphrases.INVESTOR, paraphrases.INTENDED, optional=paraphrases.RETAIL):
        return Heading.INVESTOR
    return Heading.RISK if is_made_of(paraphrases.RISK, paraphrases.REWARD) else None


def split_heading(piece: Piece) -> tuple[Heading | None, str]:
    """The heading that opens this piece, alone or run in, and the text that follows it."""
    text = piece.text.removeprefix(BULLET).strip()
    openings = [re.split(r":|\?| [-–] ", text)[0], text]
    if piece.lead != text:
        openings.append(piece.lead.rstrip(". "))
    for opening in openings:
        if heading := heading_named(opening):
            return heading, text[len(opening) :].lstrip(" \t:?.-–")
    return None, piece.text


def heading_of(piece: Piece) -> Heading | None:
    return split_heading(piece)[0]
