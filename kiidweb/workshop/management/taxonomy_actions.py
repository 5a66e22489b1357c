"""What the `taxonomy` command does, given its parsed arguments."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from kiidweb.core.spelling import spelling_key
from kiidweb.core.storage import new_file
from kiidweb.corpus.services import taxonomies as services
from kiidweb.jobs.execution import run_now
from kiidweb.runs.definitions.services import fits_to_revise, suggest_without_labels_now
from kiidweb.taxonomy import rulesfile, selectors
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.structure import When
from kiidweb.workshop.files import RulesFile, as_rules_file, category_table_file, dumped
from kiidweb.workshop.management import printing
from kiidweb.workshop.selectors.advice import advice_on
from kiidweb.workshop.selectors.description import describe
from kiidweb.workshop.selectors.figures import held_out, is_restructured, needs_refit
from kiidweb.workshop.selectors.hits import keyword_hits
from kiidweb.workshop.services import (
    ACTION,
    Action,
    load_rules,
    parse,
    preview_action,
    preview_rules,
    take_action,
)

Options = dict[str, Any]
Output = tuple[dict[str, Any], str]


def edit(options: Options) -> Output:
    taxonomy = selectors.get_taxonomy(options["taxonomy"], archived_too=True)
    action = action_of(taxonomy, options)
    seen = taxonomy.version if options["if_version"] is None else options["if_version"]
    selectors.check_unchanged(taxonomy, seen)
    effect = preview_action(taxonomy, action)
    if not options["dry_run"]:
        take_action(taxonomy, action, seen_version=seen, by=None, why=options["why"])
        refit_if_needed()
    result = effect.model_dump() | {"version": taxonomy.version}
    return result, printing.effects([effect], dry_run=options["dry_run"])


def action_of(taxonomy: Taxonomy, options: Options) -> Action:
    if options["action"] == "always":
        return When()
    if options["action"] == "when":
        given = {ruling: classes for ruling, *classes in options["conditions"]}
        others = {c.taxonomy: list(c.classes) for c in taxonomy.rules.applies_when}
        others = {
            k: v for k, v in others.items() if spelling_key(k) not in map(spelling_key, given)
        }
        kept = taxonomy.rules.otherwise if others else None
        return When(others | given, options["otherwise"] or kept)
    fields = {name: value for name, value in options.items() if value is not None}
    return parse(ACTION, fields | {"names": dict(fields.get("names", ()))})


def other(options: Options) -> Output:
    match options["action"]:
        case "create":
            new = services.create_taxonomy(name=options["taxonomy"], by=None, why=options["why"])
            return {"name": new.name, "version": new.version}, f"Created “{new}”."
        case "dump":
            content = dumped(options["file"].suffix.lower().removeprefix("."))
            with new_file(options["file"]) as file:
                file.write(content)
            return {"file": str(options["file"])}, f"Wrote {options['file']}."
        case "starter":
            return load(rulesfile.STARTER, as_rules_file, options)
        case "load" | "preset":
            return load(options.get("file", rulesfile.PUBLISHED), as_rules_file, options)
        case "categories":
            read = partial(category_table_file, taxonomy=options["taxonomy"])
            return load(options["file"], read, options)
        case _:
            return _read(selectors.get_taxonomy(options["taxonomy"], archived_too=True), options)


def _read(taxonomy: Taxonomy, options: Options) -> Output:
    match options["action"]:
        case "versions":
            history = taxonomy.versions.all()
            rows = history.values("number", "summary", "why", "at", "undone", "by__username")
            versions = [{"by": row.pop("by__username"), **row} for row in map(dict, rows)]
            return {"versions": versions}, printing.versions(history.select_related("by"))
        case "compare":
            changes = selectors.changes_between(taxonomy, options["first"], options["second"])
            return {"changes": changes}, "\n".join(changes) or "The two are the same."
        case "advice":
            advice = advice_on(taxonomy, held_out(taxonomy))
            return advice.model_dump(), printing.advice(advice)
        case "hits":
            hits = keyword_hits(taxonomy, options["phrase"], options["points_to"])
            return hits.model_dump(), printing.hits(hits)
        case _:
            about = describe(taxonomy)
            return about.model_dump(), printing.description(about)


def load(path: Path, read: Callable[[IO[bytes], str], RulesFile], options: Options) -> Output:
    with path.open("rb") as file:
        content, notes = read(file, path.name)
    effects = preview_rules(content, with_tables=options["dry_run"])
    if not options["dry_run"]:
        seen = {effect.taxonomy: effect.version for effect in effects}
        load_rules(content, seen_versions=seen, by=None, why=options["why"])
        refit_if_needed()
    result = {"taxonomies": [effect.model_dump() for effect in effects], "notes": notes}
    return result, "\n".join([*notes, printing.effects(effects, dry_run=options["dry_run"])])


def refit_if_needed() -> None:
    """Refit the models now if an edit requires it, since no worker may be running to do so."""
    if any(needs_refit(t, t.rules) or is_restructured(t) for t in selectors.live_taxonomies()):
        refitted = run_now("runs.refresh")["runs"]
        if not refitted and fits_to_revise():  # A refit reads the definitions by itself.
            run_now("runs.definitions.suggest", start=0)
    else:
        suggest_without_labels_now()
