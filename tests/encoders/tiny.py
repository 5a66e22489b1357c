"""Real encoders of every supported kind, small enough to train in a second, and funds for them."""

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Target, Texts

CLUES = {
    "asset": {"Equity": "shares", "Bond": "bonds", "Cash": "deposits"},
    "area": {"Europe": "european", "Asia": "asian"},
}
FILLER = "the fund seeks to invest mainly in a range of with growth over time".split()
SPECIAL = {"cls": "<s>", "pad": "<pad>", "sep": "</s>", "unk": "<unk>"}
WORDS = [*SPECIAL.values(), *FILLER, *(word for clues in CLUES.values() for word in clues.values())]
CONTEXT = 64


def tiny_encoder(kind, folder, words=WORDS, fills_words=False):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, PreTrainedTokenizerFast

    words = [*words, *["<mask>"] * fills_words]
    tokenizer = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {f"{role}_token": token for role, token in SPECIAL.items()}
    special |= {"mask_token": "<mask>"} if fills_words else {}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(words),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=CONTEXT + 2 * (kind == "roberta"),
        initializer_range=0.1,
        hidden_dropout_prob=0.02,
        pad_token_id=1,
    )
    torch.manual_seed(0)
    encoder = (AutoModelForMaskedLM if fills_words else AutoModel).from_config(config)
    # Words must outweigh positions, as they do after pretraining.
    encoder.get_input_embeddings().weight.data *= 10
    encoder.save_pretrained(folder)
    return str(folder)


def tiny_funds(count=120, preamble=0):
    """One word decides each taxonomy, after `preamble` others. A fifth have no area label."""
    random = np.random.default_rng(0)
    labels = {t: random.choice(list(clues), count).tolist() for t, clues in CLUES.items()}
    policies = [
        " ".join(
            [
                *random.choice(FILLER, 2 + preamble + row % 5),
                *(CLUES[t][labels[t][row]] for t in CLUES),
            ]
        )
        for row in range(count)
    ]
    labels["area"][::5] = [""] * len(labels["area"][::5])
    groups = np.arange(count) // 4
    folds = np.array(["train", "train", "validation", "train", "train", "test"])[groups % 6]
    texts = Texts(["the fund"] * count, policies, ["en"] * count)
    return Dataset(np.arange(count), texts, groups, folds, {t: Target.of(labels[t]) for t in CLUES})


def accuracy(data, outcome, taxonomy):
    target = data.targets[taxonomy]
    rows = data.within(Fold.TEST) & target.labelled
    return np.mean(outcome.held_out[taxonomy][rows].argmax(axis=1) == target.labels[rows])
