"""Fictional KIIDs and KIDs, printed in the layouts that issuers use."""

import io
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import getRegisteredFontNames, registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = 595, 842
PLAIN, BOLD = "Helvetica", "Helvetica-Bold"
NAME = "Alder Global Equity Fund"
HOUSE = "Alder Asset Management S.A."
ISIN = "LU0000000017"


@dataclass(frozen=True)
class Wording:
    title: str
    statement: str
    managed: str
    objectives: str
    risk: str
    kid_title: str
    question: str
    kind: str
    kid_objectives: str
    investor: str
    kid_risk: str
    sentence: str

    def policy(self, sentences=12):
        """Numbered, so that any change of order shows."""
        return " ".join(self.sentence.format(10 + n) for n in range(sentences))


WORDINGS = {
    "en": Wording(
        "Key Investor Information",
        "This document provides you with key investor information about this fund. It is not "
        "marketing material. You are advised to read it before you decide whether to invest.",
        "This fund is managed by {}, part of the Alder group.",
        "Objectives & Investment Policy",
        "Risk and Reward Profile",
        "Key Information Document",
        "What is this product?",
        "Type",
        "Objectives",
        "Intended retail investor",
        "What are the risks and what could I get in return?",
        "The fund invests at least {}% of its assets in the shares of companies around the world.",
    ),
    "it": Wording(
        "Informazioni chiave per gli investitori (KIID)",
        "Il presente documento contiene le informazioni chiave di cui tutti gli investitori devono "
        "disporre. Non si tratta di un documento promozionale.",
        "Società di gestione: {}, appartenente al gruppo Alder.",
        "OBIETTIVI E POLITICA DI INVESTIMENTO",
        "PROFILO DI RISCHIO E RENDIMENTO",
        "Documento contenente le informazioni chiave",
        "Cos’è questo prodotto?",
        "Tipo",
        "Obiettivi",
        "Investitori al dettaglio a cui si intende commercializzare il prodotto",
        "Quali sono i rischi e qual è il potenziale rendimento?",
        "Il fondo investe almeno il {}% del patrimonio in azioni o in obbligazioni di società.",
    ),
    "de": Wording(
        "Wesentliche Anlegerinformationen",
        "Gegenstand dieses Dokuments sind wesentliche Informationen für den Anleger über diesen "
        "Fonds. Es handelt sich nicht um Werbematerial.",
        "Der Fonds wird von der {} verwaltet.",
        "1. Anlageziel und Anlagepolitik",
        "2. Risiko- und Ertragsprofil",
        "Basisinformationsblatt",
        "Um welche Art von Produkt handelt es sich?",
        "Art",
        "Ziele",
        "Kleinanleger-Zielgruppe",
        "Welche Risiken bestehen und was könnte ich im Gegenzug dafür bekommen?",
        "Der Fonds legt mindestens {}% seines Vermögens in Aktien von Unternehmen weltweit an.",
    ),
    "fr": Wording(
        "Informations clés pour l’investisseur",
        "Ce document fournit des informations essentielles aux investisseurs de cet OPCVM. Il ne "
        "s’agit pas d’un document promotionnel.",
        "Cet OPCVM est géré par la société {}",
        "Objectif et politique d’investissement",
        "Profil de risque et de rendement",
        "Document d’informations clés",
        "En quoi consiste ce produit ?",
        "Type",
        "Objectifs",
        "Investisseurs de détail visés",
        "Quels sont les risques et qu’est-ce que cela pourrait me rapporter ?",
        "Le fonds investit au moins {}% de son actif dans des actions de sociétés du monde entier.",
    ),
    "es": Wording(
        "Datos fundamentales para el inversor",
        "El presente documento recoge los datos fundamentales sobre este fondo que el inversor "
        "debe conocer. No se trata de material de promoción comercial.",
        "La gestora del fondo es {} (Grupo Alder)",
        "Objetivos y política de inversión",
        "Perfil de riesgo y remuneración",
        "Documento de datos fundamentales",
        "¿Qué es este producto?",
        "Tipo",
        "Objetivos",
        "Inversor minorista al que va dirigido",
        "¿Qué riesgos corro y qué podría obtener a cambio?",
        "El fondo invierte al menos el {}% de su patrimonio en acciones o bonos de las empresas.",
    ),
}
OTHER = "Unrelated words about losses and charges fill this other part of the document. " * 5


def unicode_font():
    """For alphabets that the PDF standard's own fonts lack."""
    path = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"
    if "DejaVu" not in getRegisteredFontNames():
        registerFont(TTFont("DejaVu", path))
    return "DejaVu"


class Printer:
    """Places text from the top of the page. Each method returns the height where it stopped."""

    def __init__(self, **options):
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, pagesize=(WIDTH, HEIGHT), invariant=True, **options)

    def line(self, text, x, y, font=PLAIN, size=9):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, HEIGHT - y, text)
        return y + 1.25 * size

    def lines(self, lines, x, y, font=PLAIN, size=9):
        for text in lines:
            y = self.line(text, x, y, font, size)
        return y

    def text(self, text, x, y, width=515, font=PLAIN, size=9):
        return self.lines(wrap(text, width, font, size), x, y, font, size)

    def heading(self, text, y, x=40, width=515):
        return self.text(text, x, y + 10, width, BOLD, 11) + 2

    def run_in(self, heading, text, y, x=40, width=515):
        indent = stringWidth(f"{heading} ", BOLD, 9)
        first = wrap(text, width - indent)[0]
        self.line(heading, x, y, BOLD)
        return self.text(text[len(first) :], x, self.line(first, x + indent, y), width)

    def columns(self, text, y, count=2):
        width = 530 / count
        lines = wrap(text, width - 15)
        height = -(-len(lines) // count)
        return max(
            self.lines(lines[n * height :][:height], 40 + n * width, y) for n in range(count)
        )

    def header(self, wording, *, title=None, name=NAME, isin=ISIN):
        y = self.line(title or wording.title, 40, 50, BOLD, 18)
        y = self.text(wording.statement, 40, y)
        y = self.line(name, 40, y + 14, BOLD, 14)
        return self.lines([f"ISIN: {isin}", wording.managed.format(HOUSE)], 40, y)

    def new_page(self):
        self.canvas.showPage()

    def pdf(self):
        self.canvas.save()
        return self.file.getvalue()


def wrap(text, width, font=PLAIN, size=9):
    return simpleSplit(text, font, size, width)


def print_kiid(page, wording=WORDINGS["en"], *, policy=None, **header):
    y = page.heading(wording.objectives, page.header(wording, **header))
    y = page.text(policy or wording.policy(), 40, y)
    page.text(OTHER, 40, page.heading(wording.risk, y))


def kiid(**particulars):
    page = Printer()
    print_kiid(page, **particulars)
    return page.pdf()


def kid(*, name=NAME, isin=ISIN, date="14 March 2025", policy=None, more=(), language="en"):
    """`more` are further paragraphs under the question about risks."""
    page, w = Printer(), WORDINGS[language]
    y = page.header(w, title=w.kid_title, name=name, isin=isin)
    y = page.heading(w.question, page.line(f"Date: {date}", 40, y))
    y = page.run_in(f"{w.kid_objectives}:", policy or w.policy(), y)
    y = page.heading(w.kid_risk, page.run_in(f"{w.investor}:", OTHER, y))
    for paragraph in (OTHER, *more):
        y = page.text(paragraph, 40, y + 4)
    return page.pdf()


def prospectus(sub_funds, date="18 September 2023"):
    """An umbrella's. Each sub-fund is its name, its policy, and a line that may hold ISINs."""
    page = Printer()
    page.lines(["Alder Funds plc", "Prospectus", f"Dated {date}"], 40, 200, BOLD, 20)
    for chapter in ("Introduction", "Definitions", "Management", "General information"):
        page.new_page()
        y = page.heading(chapter, 100)
        page.text(f"The Company is managed by {HOUSE}, under an agreement. {OTHER}", 40, y)
    for name, policy, classes in sub_funds:
        page.new_page()
        y = page.line(classes, 40, page.line(name, 40, 110, BOLD, 14))
        y = page.text(policy, 40, page.heading("Investment objective", y))
        page.text(OTHER, 40, page.heading("Profile of a typical investor", y))
    return page.pdf()


def scan():
    page = Printer()
    page.canvas.rect(40, 40, 500, 700, fill=True)
    return page.pdf()
