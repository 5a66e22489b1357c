from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from augment.methods import Method
from kiidweb.augments.api.serializers import AugmentPlanSerializer
from kiidweb.augments.forms import CapForm, PlanForm
from kiidweb.augments.models import AugmentBatch
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import tally
from kiidweb.augments.services.batches import start_batch
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.forms import cleaned
from kiidweb.core.tables import format_of, save_table
from kiidweb.corpus.selectors.history import first_codes
from kiidweb.jobs.execution import run_here
from kiidweb.taxonomy.selectors import get_taxonomy

COLUMNS = ("source_ids", "label", "text", "similarity", "flags", "name")


class Command(KiidwebCommand):
    help = "Make a batch of samples for a taxonomy's rare classes, for an expert to approve."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--taxonomy", required=True)
        parser.add_argument("--method", required=True, choices=[m.value for m in Method])
        parser.add_argument("--output", type=Path, help="a .csv, .xlsx or .jsonl file")
        parser.add_argument("--seed", default=PlanForm.DEFAULTS["seed"])
        parser.add_argument(
            "--budget", default=PlanForm.DEFAULTS["budget"], help="paraphrases per real fund"
        )
        parser.add_argument("--token-cap", help="stop before spending more than this many tokens")
        parser.add_argument("--dry-run", action="store_true", help="only show the plan")
        self.add_json_argument(parser)

    def handle(self, **options: Any) -> None:
        proposal = PlanForm(options).proposal(get_taxonomy(options["taxonomy"]))
        if options["dry_run"]:
            self.report(options, AugmentPlanSerializer(proposal).data, _describe(proposal))
            return
        if options["output"]:
            format_of(options["output"])
        cap, stopped = cleaned(CapForm(options))["token_cap"], proposal.stopped_batch()
        batch = start_batch(proposal=proposal, token_cap=cap, like=stopped, by=None)
        if stopped and not cap:
            self.stderr.write(
                f"This carries on from batch {stopped.pk}, and may spend the {batch.token_cap:,} "
                "tokens that are left of its cap. To allow more, add --token-cap."
            )
        assert batch.job
        run_here(batch.job)
        batch.refresh_from_db()
        if options["output"]:
            _write(batch, options["output"])

        found = tally(batch)
        counts = {"planned": batch.planned, "samples": found.made, "flagged": found.with_flags}
        discarded = "".join(f" Discarded as {f}: {count}." for f, count in batch.faults.items())
        self.report(
            options,
            {"batch": batch.pk, **counts, "tokens": batch.tokens, "discarded": batch.faults},
            f"Batch {batch.pk} has {found.made:,} of {batch.planned:,} planned samples, "
            f"{found.with_flags:,} of them flagged.{discarded} Approve them under Augments.",
        )


def _describe(proposal: BatchRequest) -> str:
    lines = ["   real  paraphrased  noised  invented  class"]
    for row in proposal.plan.classes:
        samples = f"{row.paraphrased:11,}  {row.noised:6,}  {row.invented:8,}"
        lines.append(f"{row.real:7,}  {samples}  {row.label}")
    if (cost := proposal.cost).calls:
        lines.append(
            f"{cost.calls:,} calls and about {cost.tokens:,} tokens, which send the policies of "
            f"{cost.policies:,} funds to {proposal.destination or 'a provider'}."
        )
    return "\n".join([*lines, proposal.obstacle or proposal.trial_warning]).rstrip()


def _write(batch: AugmentBatch, path: Path) -> None:
    codes = first_codes()
    rows = (
        (
            " ".join(codes[fund_id] for fund_id in sample.fund_ids),
            batch.taxonomy.rules.name_of(sample.category),
            sample.text,
            sample.similarity and round(sample.similarity, 4),
            " ".join(sorted(sample.flags)),
            sample.name,
        )
        for sample in batch.samples.all()
    )
    save_table(path, COLUMNS, rows)
