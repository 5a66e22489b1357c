"""What the `taxonomy` command prints for a person."""

from collections.abc import Iterable

from kiidweb.core.formats import percent, score
from kiidweb.taxonomy.models import TaxonomyVersion
from kiidweb.taxonomy.rules import Condition
from kiidweb.workshop.selectors.advice import TaxonomyAdvice
from kiidweb.workshop.selectors.description import TaxonomyDescription
from kiidweb.workshop.selectors.hits import KeywordHits
from kiidweb.workshop.services import EditPreview

QUEUE = "the review queue"
MOST_LISTED = 50


def effects(previews: list[EditPreview], *, dry_run: bool) -> str:
    lines = []
    for preview in previews:
        lines += [f"{preview.taxonomy}: {change}" for change in preview.changes]
        for move in preview.moves:
            lines.append(f"{move.funds:>7,} from {move.source or QUEUE} to {move.target or QUEUE}")
        lines += preview.warnings
        if preview.unmerged:
            lines.append(f"Decided during the merge, and queued for review: {preview.unmerged:,}")
            lines += [f"  {fund.name}: {fund.label}" for fund in preview.unmerged_funds]
        for effect in preview.conditions:
            lines.append(
                f"{effect.taxonomy} does not apply to {effect.ruled_out:,} funds "
                f"(before: {effect.ruled_out_before:,}). Labels that contradict this, which are "
                f"kept and queued for review: {effect.contradictions:,}"
            )
            shown = effect.funds[:MOST_LISTED]
            lines += [f"  {fund.name}: {fund.label}, but {fund.ruled_by}" for fund in shown]
            if more := effect.contradictions - len(shown):
                lines.append(f"  and {more:,} more")
            lines += filter(None, [effect.hint])
        if (before := preview.before) and (after := preview.after) and before != after:
            lines.append(
                f"Estimated {percent(before.accuracy, 1)} → {percent(after.accuracy, 1)} right; "
                f"macro-F1: {score(before.macro_f1)} → {score(after.macro_f1)}, "
                f"soft {score(before.soft_macro_f1)} → {score(after.soft_macro_f1)}"
            )
        if tables := preview.tables:
            lines += [
                f"{m.share_classes:>7,} share classes from {m.before or 'no class'} "
                f"to {m.after or 'no class'} in {m.taxonomy}"
                for m in tables.moves[:MOST_LISTED]
            ]
            lines += [
                f"{c.share_classes:>7,} more share classes {c.meaning} in {c.taxonomy}"
                for c in tables.conflicts
            ]
    if dry_run or not lines:
        lines.append("Nothing was changed.")
    return "\n".join(lines)


def description(about: TaxonomyDescription) -> str:
    lines = [f"{about.name}, version {about.version}"]
    lines += ["A fund can have several classes."] * about.multiple
    if about.applies_when:
        lines.append(_condition(about.applies_when, about.otherwise))
    lines.append(f"{'funds':>7} {'houses':>6} {'right':>6}")
    for c in about.classes:
        name = " ".join(filter(None, [c.code, c.name, *(f"({k}: {c.names[k]})" for k in c.names)]))
        mark = " (too small to learn)" if c.too_small else ""
        right = percent(c.share_right)
        lines.append(f"{c.funds:>7,} {c.houses:>6,} {right:>6}{'  ' * c.level}{name}{mark}")
    for old in about.retired:
        fate = f"merged into {old.merged_into}" if old.merged_into else "dropped"
        if old.split_into:
            fate = f"split into {', '.join(old.split_into)}; {old.funds:,} funds to decide"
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


def advice(found: TaxonomyAdvice) -> str:
    lines = [f"{p.offer} {' and '.join(p.classes)}: {p.share:.0%} confused" for p in found.pairs]
    if c := found.condition:
        condition = _condition({c.taxonomy: c.classes}, c.otherwise)
        lines.insert(
            0, f"{condition} That settles {c.funds:,} funds; {c.exceptions:,} contradict it."
        )
    return "\n".join(lines) or "There is no advice."


def _condition(applies_when: dict[str, list[str]], otherwise: str | None) -> str:
    where = " and ".join(str(Condition(name, tuple(c))) for name, c in applies_when.items())
    return f"Applies only where {where}; otherwise {otherwise or 'blank'}."


def hits(found: KeywordHits) -> str:
    labels = f": {found.agree:,} agree, {found.disagree:,} disagree" if found.points_to else ""
    examples = (f"{h.name}: {h.before}{h.match}{h.after}" for h in found.examples)
    return "\n".join([f"{found.funds:,} funds{labels}", *(" ".join(e.split()) for e in examples)])
