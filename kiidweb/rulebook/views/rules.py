"""A taxonomy's decision table, and the page on which a rule is written and tried."""

from dataclasses import replace

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned
from kiidweb.corpus.selectors.attributes import get_attribute
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.attributes import set_notation
from kiidweb.rulebook.selectors.figures import rules_of
from kiidweb.rulebook.selectors.proposed import proposed_rules
from kiidweb.rulebook.selectors.trial import try_rule
from kiidweb.taxonomy.table_edits import SetRule, place_of
from kiidweb.taxonomy.tables import MASTER
from kiidweb.workshop.files import decision_table, download_sheet
from kiidweb.workshop.forms import SeenVersionForm, action_in
from kiidweb.workshop.selectors.rule_checks import UnknownNotation, input_names, notation_questions
from kiidweb.workshop.services import take_action
from kiidweb.workshop.views import render_tab, taxonomy_or_404

RULES_ON_A_PAGE = 200
SPARE_LINES = 2
UNNAMED = "(this rule)"


@requires(Role.MANAGER)
@require_GET
def table(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = taxonomy_or_404(pk)
    own = [rule for rule in Reader().scheme.decision_tables.rules if rule.taxonomy == taxonomy.key]
    page = Paginator(rules_of(taxonomy), RULES_ON_A_PAGE).get_page(request.GET.get("page"))
    questions = notation_questions(own)
    return render_tab(
        request, taxonomy, "rules", "rulebook/rules.html", page=page, questions=questions
    )


@requires(Role.MANAGER)
@require_GET
def proposed(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = taxonomy_or_404(pk)
    context = {"taxonomy": taxonomy, "proposed": proposed_rules(taxonomy)}
    return render(request, "rulebook/proposed.html", context)


@requires(Role.EXPERT)
@require_GET
def editor(request: HttpRequest, pk: int) -> HttpResponse:
    """Show the editor for the rule that `?rule=` names, or for a new rule.

    A new rule can be filled in from the query string, as a proposed rule is.
    """
    taxonomy, query = taxonomy_or_404(pk), request.GET
    rules = taxonomy.rules
    cells = dict(zip(query.getlist("input"), query.getlist("cell"), strict=False))
    rule = SetRule(query.get("name", ""), query.get("gives", ""), cells)
    if name := query.get("rule"):
        stored = rules.decision_table[place := place_of(rules, name)]
        gives = str(rules.resolve(stored.gives) or MASTER)
        rule = SetRule(stored.name, gives, dict(stored.cells), stored.name, place + 1)
    return render_tab(
        request,
        taxonomy,
        "rules",
        "rulebook/editor.html",
        rule=rule,
        lines=[*rule.when.items(), *[("", "")] * (SPARE_LINES + (not rule.when))],
        inputs=[
            each for each in dict.fromkeys([*input_names(), *rule.when]) if each != taxonomy.name
        ],
        last=len(rules.decision_table) + (not rule.replaces),
        master=MASTER,
    )


@requires(Role.EXPERT)
@require_POST
def trial(request: HttpRequest, pk: int) -> HttpResponse:
    """Preview the rule that is being typed.

    A half-typed rule is normal, so its problem is shown in place of the preview, with status 200.
    """
    taxonomy = taxonomy_or_404(pk)
    context: dict[str, object] = {"taxonomy": taxonomy}
    try:
        rule = _rule_in(request.POST)
        if rule.gives:
            context["trial"] = try_rule(taxonomy, replace(rule, name=rule.name.strip() or UNNAMED))
    except UnknownNotation as refusal:
        context["question"] = refusal.question
    except Refused as refusal:
        context["fault"] = str(refusal)
    return render(request, "rulebook/trial.html", context)


@requires(Role.EXPERT)
@require_POST
def save(request: HttpRequest, pk: int) -> HttpResponse:
    seen = cleaned(SeenVersionForm(request.POST))
    version = take_action(
        taxonomy_or_404(pk),
        _rule_in(request.POST),
        seen_version=seen["version"],
        by=user_of(request),
        why=seen["why"],
    )
    messages.success(request, f"Saved as version {version.number}: {version.summary}")
    return HttpResponseClientRedirect(reverse("rulebook:rules", args=[pk]))


@requires(Role.EXPERT)
@require_POST
def notation(request: HttpRequest) -> HttpResponse:
    attribute = get_attribute(request.GET.get("attribute", ""))
    set_notation(attribute=attribute, notation=request.GET.get("notation", ""), by=user_of(request))
    return HttpResponse("", headers={"HX-Trigger": "notation-set"})


@requires(Role.MANAGER)
@require_GET
def download(request: HttpRequest) -> HttpResponse:
    return download_sheet(decision_table(), "rules", request.GET.get("as", "xlsx"))


def _rule_in(fields: QueryDict) -> SetRule:
    if not isinstance(rule := action_in(fields), SetRule):
        raise Refused("This page saves only rules.")
    return rule
