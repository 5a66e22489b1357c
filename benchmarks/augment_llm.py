"""The paraphrasing methods against a real model server, such as `transformers serve`."""

import argparse
import os
from random import Random

from augment.geometry import Space
from augment.methods import PUBLISHED_DRIFT, Method
from augment.orders import BLEND_SOURCES, place_orders
from augment.samples import by_class
from benchmarks.augment_samples import originals_of
from benchmarks.reference import reference_funds
from classifier.encoders.embedding import embed
from kiidweb.augments.prompts import estimate_cost
from kiidweb.augments.provider_samples import request_samples
from kiidweb.providers.llm import LanguageModel
from kiidweb.providers.meter import Meter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base_url", help="for example http://127.0.0.1:8001/v1")
    parser.add_argument("model")
    parser.add_argument("--classes", type=int, default=2, help="how many of asset's rarest")
    parser.add_argument("--texts", type=int, default=4, help="for each class")
    parser.add_argument("--method", type=Method, action="append")
    options = parser.parse_args()

    classes = sorted(by_class(originals_of(reference_funds(["asset"]), "asset")).values(), key=len)
    rarest = classes[: options.classes]
    originals = [fund for funds in rarest for fund in Random(0).sample(funds, BLEND_SOURCES)]
    wanted = {fund.label: options.texts for fund in originals}

    print("| Method | Calls | Tokens planned | Spent | Samples | Drift | Published | Discarded |")
    print("|---|---|---|---|---|---|---|---|")
    for method in options.method or [Method.GPT1, Method.GPT2, Method.BACKTRANSLATION]:
        orders = place_orders(originals, wanted, method, seed=0)
        meter = Meter({}, cap=1_000_000)
        model = LanguageModel(
            base_url=options.base_url,
            model=options.model,
            meter=meter,
            key=os.environ.get("KIIDWEB_LLM_KEY", ""),
            timeout=300,
        )
        made = request_samples(orders, wanted, model, embed, concurrency=1)
        drift = ""
        if made.samples:
            drift = f"{1 - Space.of(originals, made.samples, embed).similarity.mean():.3f}"
        faults = ", ".join(f"{fault} {count}" for fault, count in made.faults.most_common())
        print(
            f"| {method.label} | {meter.calls} | {estimate_cost(orders).tokens:,} "
            f"| {meter.tokens:,} | {len(made.samples)} of {sum(wanted.values())} | {drift} "
            f"| {PUBLISHED_DRIFT[method]} | {faults} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
