from argparse import BooleanOptionalAction
from typing import Any

from django.core.management import CommandParser

from classifier.recipes.registry import RECIPES
from classifier.recipes.settings import configure, settings_of
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.core.formats import duration, score
from kiidweb.corpus.models import Fund
from kiidweb.jobs.execution import run_here
from kiidweb.runs.definitions.claims import lacks_its_encoder
from kiidweb.runs.definitions.services import can_learn
from kiidweb.runs.models import Fit
from kiidweb.runs.services.runs import start_run
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies

BY_TEXT = (
    "There are too few houses to hold some out for testing, so the folds are split by text. "
    "Expect lower scores on a new house."
)
NO_ENCODER = (
    "The encoder is not on this machine, so classes with no known phrases were matched by their "
    "names alone. Run `kiidweb models fetch` to download the encoder."
)
FIGURES = ("macro_f1", "soft_macro_f1", "accuracy")
SETTINGS = {setting: kind for name in RECIPES for setting, kind in settings_of(name).items()}


class Command(KiidwebCommand):
    help = (
        "Train and score a model. It takes over the suggestions unless the active model is better."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--recipe", help=f"{', '.join(RECIPES)} (default: best)")
        parser.add_argument(
            "--taxonomy", action="append", default=[], help="may be repeated (default: all)"
        )
        self.add_json_argument(parser)
        group = parser.add_argument_group("settings, with the recipes that have them")
        for setting, kind in SETTINGS.items():
            group.add_argument(
                f"--{setting.replace('_', '-')}",
                action=BooleanOptionalAction if kind is bool else "store",
                default=None,
                help=", ".join(name for name in RECIPES if setting in settings_of(name)),
            )

    def handle(self, *args: Any, **options: Any) -> None:
        given = {setting: options[setting] for setting in SETTINGS if options[setting] is not None}
        taxonomies = list(
            dict.fromkeys(map(get_taxonomy, options["taxonomy"])) or live_taxonomies()
        )
        # With no labels there is no encoder to fit, but quick can suggest from definitions.
        default = "best" if given or any(map(can_learn, taxonomies)) else "quick"
        recipe = configure(options["recipe"] or default, given)
        run = start_run(recipe=recipe, taxonomies=taxonomies, by=None, here=True)
        assert run.job
        run_here(run.job)

        run.refresh_from_db()
        fits = list(run.fits.select_related("taxonomy"))
        if any(map(lacks_its_encoder, fits)):
            self.stderr.write(NO_ENCODER)
        if not any(fit.trained or fit.suggestions.exists() for fit in fits):
            raise Refused(fits[0].note)
        width = max(len(fit.taxonomy.name) for fit in fits)
        lines = [
            f"{run} took {duration(run.seconds)}. On the test fold:",
            f"{'':{width}}  macro-F1   soft  accuracy",
            *(_line(fit, width) for fit in fits),
            *run.details.get("notes", []),
        ]
        if Fund.objects.are_split_by_text():
            self.stderr.write(BY_TEXT)
        figures = {fit.taxonomy.name: _figures(fit) for fit in fits if fit.trained}
        self.report(options, {"run": run.pk, "taxonomies": figures}, "\n".join(lines))


def _figures(fit: Fit) -> dict[str, float | None]:
    return {name: fit.scores.get("test", {}).get(name) for name in FIGURES}


def _line(fit: Fit, width: int) -> str:
    hard, soft, accuracy = map(score, _figures(fit).values())
    state = "Active." if fit.is_active else "Not active: worse on the validation fold."
    if not fit.is_active and fit.taxonomy.fits.filter(is_pinned=True).exists():
        state = "Not active: another model is pinned. See `kiidweb pin --help`."
    if not fit.trained:
        state = (
            "Suggestions come from the classes’ definitions." if fit.suggestions.exists() else ""
        )
    remarks = f"{state} {fit.note}".strip()
    return f"{fit.taxonomy.name:{width}}  {hard:>8}  {soft:>5}  {accuracy:>8}  {remarks}"
