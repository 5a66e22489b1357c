"""What the `taxonomy` command prints for a person."""

from collections.abc import Iterable

from kiidweb.core.formats import score
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.workshop.selectors.advice import Advice
from kiidweb.workshop.selectors.description import TaxonomyDescription
from kiidweb.workshop.selectors.hits import Hits
from kiidweb.workshop.services import Preview

QUEUE = "the review queue"


def effects(previews: list[Preview], *, dry_run: bool) -> str:
    lines = []
    for preview in previews:
        lines += [f"{preview.taxonomy}: {change}" for change in preview.changes]
        for move in preview.moves:
            lines.append(f"{move.funds:>7,} from {move.source or QUEUE} to {move.target or QUEUE}")
        if (before := preview.before) and (after := preview.after) and before != after:
            lines.append(
                f"Estimated macro-F1: {score(before.macro_f1)} → {score(after.macro_f1)}, "
                f"soft {score(before.soft_macro_f1)} → {score(after.soft_macro_f1)}"
            )
    if dry_run or not lines:
        lines.append("Nothing was changed.")
    return "\n".join(lines)


def taxonomies(found: Iterable[Taxonomy]) -> str:
    lines = [f"{t}: {len(t.rules.classes)} classes, version {t.version}, {t.state}" for t in found]
    return "\n".join(lines) or "There is no taxonomy yet."


def description(about: TaxonomyDescription) -> str:
    lines = [f"{about.name}, version {about.version}", f"{'funds':>7} {'houses':>6} {'F1':>6}"]
    for c in about.classes:
        mark = " (too small to learn)" if c.too_small else ""
        lines.append(f"{c.funds:>7,} {c.houses:>6,} {score(c.f1):>6}  {c.name}{mark}")
    for old in about.retired:
        fate = f"merged into {old.merged_into}" if old.merged_into else "dropped"
        lines.append(f"{old.name}: {fate}")
    lines += [" ↔ ".join(link) for link in about.links]
    for keyword in about.keywords:
        role = f"points to {keyword.points_to}" if keyword.points_to else "is hidden from the model"
        lines.append(f"“{keyword.phrase}” {role}{'' if keyword.enabled else ', switched off'}")
    return "\n".join(lines)


def versions(history: Iterable[TaxonomyVersion]) -> str:
    return "\n".join(
        f"{v.number:>4}  {v.at:%Y-%m-%d %H:%M}  {v.author}: {v.summary}{v.why and f' ({v.why})'}"
        for v in history
    )


def advice(pairs: list[Advice]) -> str:
    lines = [f"{p.offer} {' and '.join(p.classes)}: {p.share:.0%} confused" for p in pairs]
    return "\n".join(lines) or "There is no advice."


def hits(found: Hits) -> str:
    labels = f": {found.agree:,} agree, {found.disagree:,} disagree" if found.points_to else ""
    examples = (f"{h.name}: {h.before}{h.match}{h.after}" for h in found.examples)
    return "\n".join([f"{found.funds:,} funds{labels}", *(" ".join(e.split()) for e in examples)])
