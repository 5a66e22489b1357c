"""The row that times an encoder."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Figure

FUNDS = 256


def encoder_scoring(bench: Bench) -> Iterator[Figure]:
    from benchmarks import encoder_speed  # Imports torch.

    data = encoder_speed.sample(FUNDS)
    ours = encoder_speed.tuned_seconds(encoder_speed.MINILM, data)[1]
    stock = encoder_speed.all_stock_seconds(encoder_speed.MINILM, data, train=False)[1]
    work = f"Encoder scoring of {FUNDS} funds in eight taxonomies ({encoder_speed.describe()})"
    yield Figure(work, ours, "stock transformers code", stock, "1/20 in fp32, 1/40 in bf16")
