"""Issuers reword the regulations' headings, and the policy still comes out alone."""

from dataclasses import replace

import pytest

from kiidweb.readers.pdf.extract import extract
from kiidweb.readers.pdf.headings import heading_named
from tests.readers.pdf.printing import OTHER, WORDINGS, Printer, print_kiid
from tests.readers.pdf.test_layouts import kid_with_run_in_headings


def policy_of(page):
    [found] = extract(page.pdf())
    return " ".join(found.policy.split())


@pytest.mark.parametrize(
    ("language", "objectives", "risk"),
    [
        ("en", "Investment Objective & Strategy of the Sub-Fund", "Risk and return"),
        ("it", "Obiettivi e politica di investimento del Comparto", "Profilo di rischio"),
        ("de", "Anlageziele und Anlagegrundsätze", "Rendite- und Risikoprofil"),
        ("fr", "Objectif de gestion et stratégie d'investissement", "Profil rendement/risque"),
        ("es", "Objetivo de gestión y política de inversión", "Perfil de riesgo del fondo"),
    ],
)
def test_a_kiid_may_reword_its_headings(language, objectives, risk):
    print_kiid(page := Printer(), replace(WORDINGS[language], objectives=objectives, risk=risk))
    assert policy_of(page) == WORDINGS[language].policy()


@pytest.mark.parametrize(
    ("language", "objectives", "investor", "risk"),
    [
        ("en", "Product objectives", "Retail investors targeted", "What are the risks and gains?"),
        ("it", "Finalità", "Investitore tipo", "Quali sono i rischi e i potenziali rendimenti?"),
        ("de", "Ziele des Fonds", "Zielmarkt", "Welche Risiken bestehen und was bekomme ich?"),
        ("fr", "Objectif du fonds", "Clientèle visée", "Quels sont les risques et les gains ?"),
        ("es", "Objetivo del fondo", "Inversor objetivo", "¿Cuáles son los riesgos y qué gano?"),
    ],
)
def test_a_kid_may_reword_its_headings(language, objectives, investor, risk):
    own = replace(WORDINGS[language], kid_objectives=objectives, investor=investor, kid_risk=risk)
    kid_with_run_in_headings(page := Printer(), own)
    assert policy_of(page) == own.policy()


def test_a_kid_is_read_without_its_opening_question():
    kid_with_run_in_headings(page := Printer(), replace(WORDINGS["en"], question=""))
    assert policy_of(page) == WORDINGS["en"].policy()


@pytest.mark.parametrize(
    "line",
    [
        "The investment objective of the Fund",
        "Distribution policy",
        "Performance target",
        "Investors",
        "Risk management",
        "Target return",
        "Investment Fund",
    ],
)
def test_prose_and_other_subheadings_are_no_heading(line):
    assert heading_named(line) is None


def test_a_phrase_of_the_statement_on_a_later_page_opens_no_second_document():
    print_kiid(page := Printer())
    page.new_page()
    page.text(f"{OTHER} This information is required by law.", 40, 100)
    assert policy_of(page) == WORDINGS["en"].policy()
