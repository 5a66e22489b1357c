"""The `best` recipe: an encoder that is trained once, and a linear model that is refitted."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from classifier.blending import FEWEST_TO_PROVE, Blend, successors
from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Dataset, Probabilities, Texts
from classifier.encoders.tuned import TunedEncoder
from classifier.linear import LinearModel
from classifier.recipes.base import FitResult, Workspace
from classifier.recipes.budget import Budget
from classifier.recipes.encoding import EncoderRecipe, Estimate, stage, with_folders
from classifier.recipes.fold_by_fold import FoldByFold
from classifier.recipes.quick import Quick
from classifier.recipes.shared import Shared
from classifier.recipes.trained_encoder import ENCODER_FOLDER, TrainedEncoder

BLENDS_FILE = "blends.json"
SCORED_FIRST = (
    "The encoder scored the validation and test houses first, and only then learned from them. So "
    "the scores are of funds that it had not seen, and its suggestions rest on every label."
)
TOO_FEW_TO_PROVE = (
    f"The encoder will not be used yet. It must first prove itself on {FEWEST_TO_PROVE} labelled "
    "funds of the validation houses, and no taxonomy has that many. Until then, this gives the "
    "same suggestions as quick."
)


@dataclass(frozen=True)
class BlendedModel:
    """An encoder blended with a linear model.

    A taxonomy with no blend uses only the linear model. `trained` is None in a refit, which does
    not retrain the encoder.
    """

    linear: LinearModel
    encoder: TunedEncoder
    blends: Mapping[str, Blend]
    trained: TrainedEncoder | None = None

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return self.linear.classes

    def predict(self, texts: Texts, work: Workspace) -> dict[str, Probabilities]:
        predicted = self.linear.predict(texts, work)
        covered = {taxonomy: blend.covers(texts) for taxonomy, blend in self.blends.items()}
        needed = np.any([np.zeros(len(texts), dtype=bool), *covered.values()], axis=0)
        if needed.any():
            encoded = self.encoder.predict(texts.take(np.flatnonzero(needed)), work)
            for taxonomy, rows in covered.items():
                opinions = encoded[taxonomy][rows[needed]], predicted[taxonomy][rows]
                predicted[taxonomy][rows] = self.blends[taxonomy].predict(*opinions)
        return predicted

    def save(self, folder: Path) -> None:
        self.linear.save(folder)
        (folder / BLENDS_FILE).write_text(
            json.dumps({t: asdict(b) for t, b in self.blends.items()})
        )
        if self.trained:
            self.trained.save(folder)


@dataclass(frozen=True, kw_only=True)
class Best(EncoderRecipe):
    """The largest encoder that fits the time, blended with the linear model."""

    name: ClassVar[str] = "best"
    refits: ClassVar[bool] = True

    minutes: float = 30
    encoder: str | None = None
    epochs: int | None = None
    rate: float | None = None
    mixup: bool = False
    words: int = 140
    pretrain: int | None = None

    def fit(self, data: Dataset, work: Workspace) -> FitResult:
        work = with_folders(work)
        plan = self.plan(data, stage(work, 0, 0))
        trained, curves = FoldByFold.of(data).train(plan, stage(work, 0, 0.98))
        model, held_out = self._blend(data, trained, stage(work, 0.98, 1))
        details = plan.details(trained.encoder, data)
        details |= {"curves": curves, "notes": [SCORED_FIRST, *details["notes"]]}
        return FitResult(replace(model, trained=trained), held_out, _describe(model, details))

    def refit(self, data: Dataset, origin: Path, work: Workspace) -> FitResult:
        model, held_out = self._blend(data, TrainedEncoder.load(origin), work)
        notes = [
            "The linear model was retrained on the current labels. The encoder was not retrained."
        ]
        return FitResult(model, held_out, _describe(model, {"notes": notes}))

    def load(self, folder: Path, origin: Path) -> BlendedModel:
        linear, encoder = LinearModel.load(folder), TunedEncoder.load(origin / ENCODER_FOLDER)
        blends = json.loads((folder / BLENDS_FILE).read_text())
        return BlendedModel(
            linear, _hiding_as(linear, encoder), {t: Blend(**blend) for t, blend in blends.items()}
        )

    def estimate(self, data: Dataset, work: Workspace) -> Estimate:
        plan = self.plan(data, stage(with_folders(work), 0, 0.5))
        pace = plan.pace(data, stage(work, 0.5, 1))
        validation = data.within(Fold.VALIDATION)
        most = max(np.sum(target.labelled & validation) for target in data.targets.values())
        warning = TOO_FEW_TO_PROVE if most < FEWEST_TO_PROVE else ""
        seconds = FoldByFold.of(data).seconds(plan.epochs, plan.pretrain, pace)
        return Estimate(seconds, plan.summary, pace.hardware, warning)

    def plan(self, data: Dataset, work: Workspace) -> Shared:
        """Choose the encoder and epochs that fit the time budget.

        Timings vary, so the choice is saved for when the run is repeated or resumed.
        """
        wanted = Shared(seed=self.seed, rate=self.rate, mixup=self.mixup, words=self.words)
        texts = wanted.examples(data)[0].texts
        question = json.dumps([asdict(self), len(data), texts.policies, data.texts.languages])
        name = f"plan-{sha256(question.encode()).hexdigest()[:32]}.json"
        places = [folder / name for folder in (work.checkpoints, work.cache) if folder]
        if remembered := next((place for place in places if place.exists()), None):
            plan = Shared(**json.loads(remembered.read_text()))
        else:
            budget = Budget(self.minutes, self.encoder, self.epochs, self.pretrain)
            plan = budget.plan(wanted, data, work)
        for place in places:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.with_suffix(".part").write_text(json.dumps(asdict(plan)))
            place.with_suffix(".part").replace(place)
        return plan

    def _blend(
        self, data: Dataset, trained: TrainedEncoder, work: Workspace
    ) -> tuple[BlendedModel, dict[str, Probabilities]]:
        """Fit the linear part, and weigh it against the encoder on the validation houses.

        Where the encoder has no fair score for a fund, the linear part's is the held-out one.
        """
        quick = Quick(seed=self.seed).fit(data, stage(work, 0, 0.4))
        assert isinstance(quick.model, LinearModel)
        encoder = _hiding_as(quick.model, trained.encoder)
        encoded = replace(trained, encoder=encoder).held_out(data, stage(work, 0.4, 1))

        blends, held_out = {}, dict(quick.held_out)
        for taxonomy in (taxonomy for taxonomy in held_out if taxonomy in encoded):
            target, linear = data.targets[taxonomy], held_out[taxonomy]
            ids, labels = trained.taught[taxonomy]
            _, then, now = np.intersect1d(ids, data.ids, return_indices=True)
            blend = Blend(
                successors(encoder.classes[taxonomy], labels[then], target, target.labels[now])
            )
            both = ~np.isnan(encoded[taxonomy][:, 0] + linear[:, 0])
            rows = both & target.labelled & data.within(Fold.VALIDATION)
            texts = data.texts.take(np.flatnonzero(rows))
            blend = blend.proven(encoded[taxonomy][rows], linear[rows], target.labels[rows], texts)
            both &= blend.covers(data.texts)
            linear[both] = blend.predict(encoded[taxonomy][both], linear[both])
            # The encoder's share falls as the linear part learns labels that the encoder never saw.
            behind = min(np.sum(labels != UNKNOWN) / target.labelled.sum(), 1)
            blends[taxonomy] = replace(blend, share=blend.share * float(behind) ** 0.5)
        return BlendedModel(quick.model, encoder, blends), held_out


def _hiding_as(linear: LinearModel, encoder: TunedEncoder) -> TunedEncoder:
    """Return the encoder with the linear model's suppressed terms, which may be more recent."""
    heads = {
        t: replace(head, suppressed=linear.heads[t].suppressed) if t in linear.heads else head
        for t, head in encoder.card.heads.items()
    }
    return replace(encoder, card=replace(encoder.card, heads=heads))


def _describe(model: BlendedModel, details: Mapping[str, Any]) -> dict[str, Any]:
    shares = {taxonomy: blend.share for taxonomy, blend in model.blends.items()}
    notes = list(details["notes"])
    if unproven := [taxonomy for taxonomy, share in shares.items() if not share]:
        notes.append(
            "The validation houses do not show that the encoder helps in "
            f"{', '.join(unproven)}, so only the linear model is used there."
        )
    return {**details, "blend": shares, "notes": notes}
