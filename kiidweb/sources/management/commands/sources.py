from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.core.formats import percent
from kiidweb.core.forms import cleaned
from kiidweb.core.spelling import spelling_key
from kiidweb.jobs.execution import run_here
from kiidweb.readers.sheets.reading import load_bytes
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.sources import serializers as shapes
from kiidweb.sources.forms import AskingForm, ConsentForm
from kiidweb.sources.selectors.asking import Scope
from kiidweb.sources.selectors.comparison import SourceComparison
from kiidweb.sources.selectors.details import source_coverage
from kiidweb.sources.services.external import load_external, map_values
from kiidweb.sources.services.language_model import switch_off, switch_on
from kiidweb.sources.services.sources import remove_source
from kiidweb.sources.sheets import read_suggestions
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy

REJECTIONS_SHOWN = 20
Result = tuple[dict[str, Any], str]


class Command(KiidwebCommand):
    help = "Load external suggestions, ask a language model, and compare the sources."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help_text: str, *positional: str) -> CommandParser:
            own = actions.add_parser(name, help=help_text)
            for argument in ("taxonomy", *positional):
                own.add_argument(argument)
            self.add_json_argument(own)
            return own

        load = action("load", "take a file's classes as a source's suggestions", "name", "file")
        load.add_argument("--column", default="", help="the column that holds the classes")
        load.add_argument("--encoding", default="")
        action("map", "say which class a source's value stands for", "name", "value", "class")
        ask = action("ask", "show what the language model would be sent, or switch it on")
        ask.add_argument("--scope", choices=Scope.values, default=AskingForm.DEFAULTS["scope"])
        ask.add_argument("--trial-funds", default=AskingForm.DEFAULTS["trial_funds"])
        ask.add_argument("--token-cap", help="switch the model on, with this many tokens to spend")
        action("off", "send nothing more to a language model", "name")
        action("remove", "remove a source and its suggestions", "name")
        action("compare", "score the sources on the same test funds")

    def handle(self, **options: Any) -> None:
        run = getattr(self, f"_{options['action']}")
        self.report(options, *run(get_taxonomy(options["taxonomy"]), options))

    def _load(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        path, how = Path(options["file"]), {name: options[name] for name in ("column", "encoding")}
        rows, unread = read_suggestions(load_bytes(path), name=path.name, taxonomy=taxonomy, **how)
        loaded = load_external(
            taxonomy=taxonomy, name=options["name"], rows=rows, rejections=unread, by=None
        )
        for rejection in loaded.rejections[:REJECTIONS_SHOWN]:
            self.stderr.write(f"Left out {rejection}")
        return shapes.ExternalLoadedSerializer(loaded).data, str(loaded)

    def _map(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        source = _named(taxonomy, options["name"])
        map_values(source=source, classes={options["value"]: options["class"]})
        return shapes.SourceSerializer(source).data, "Saved."

    def _ask(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        plan = AskingForm(options).plan(taxonomy)
        if plan.obstacle:
            raise Refused(plan.obstacle)
        if options["token_cap"] is None:
            return shapes.AskingPlanSerializer(plan).data, (
                f"This would send the names and texts of {len(plan.fund_ids):,} funds, each with "
                f"the classes and some labelled funds, to {plan.destination}, for about "
                f"{plan.tokens:,} tokens. To switch it on, add --token-cap."
            )
        consent = cleaned(ConsentForm(options | {"seen_destination": plan.destination}))
        source = switch_on(plan=plan, **consent, by=None)
        assert source.job
        run_here(source.job)
        source.refresh_from_db()
        if source.halted:
            raise Refused(f"{source.halted} The answers so far are kept.")
        found = source_coverage(source)
        return shapes.SourceSerializer(source).data, (
            f"{source} has answered for {found.suggested:,} of {found.funds:,} funds, at a cost of "
            f"{source.tokens:,} tokens. It stays on for new funds."
        )

    def _off(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        switch_off(source=(source := _named(taxonomy, options["name"])))
        return shapes.SourceSerializer(source).data, f"{source} is off."

    def _remove(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        remove_source(source=(source := _named(taxonomy, options["name"])))
        return {"removed": source.name}, f"Removed {source} and its suggestions."

    def _compare(self, taxonomy: Taxonomy, options: dict[str, Any]) -> Result:
        found = SourceComparison.of(taxonomy)
        lines = []
        for table in found.tables:
            lines += [
                f"On the same {table.funds:,} test funds:",
                "right  answered  tokens/fund    source",
            ]
            lines += [
                f"{percent(score.overall.precision):>5}  {score.answered:8,}  "
                f"{score.source.tokens_per_fund or 0:13,.0f}  "
                f"{score.source.name} ({score.source.kind})"
                for score in table.scores
            ]
        lines = lines or [
            "No source has seen a labelled test fund, so there is nothing to compare."
        ]
        return shapes.SourceComparisonSerializer(found).data, "\n".join(lines)


def _named(taxonomy: Taxonomy, name: str) -> SuggestionSource:
    sources = {spelling_key(source.name): source for source in taxonomy.sources.all()}
    if found := sources.get(spelling_key(name)):
        return found
    known = ", ".join(source.name for source in sources.values()) or "none"
    raise Refused(f"“{taxonomy}” has no source “{name}”. Its sources are: {known}.")
