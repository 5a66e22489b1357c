import pytest
import torch
from transformers import AutoConfig, AutoModel

from classifier.encoders import attention


@pytest.mark.parametrize("lengths", [(7,), (300, 300), (300, 20), (513, 129)])
def test_blocks_give_the_vectors_and_gradients_of_stock_attention(lengths, monkeypatch):
    monkeypatch.setattr(attention, "LONG_WINDOW", 400)
    config = AutoConfig.for_model(
        "modernbert",
        vocab_size=50,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        initializer_range=0.5,
        pad_token_id=1,
    )
    torch.manual_seed(0)
    encoder = AutoModel.from_config(config).double()
    tokens = torch.randint(2, 50, (len(lengths), max(lengths)))
    present = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]

    def vectors_and_gradients(kind):
        encoder.set_attn_implementation(kind)
        assert encoder.config._attn_implementation == kind
        vectors = encoder(tokens, present.long()).last_hidden_state[present]
        return vectors, torch.autograd.grad(vectors.sin().sum(), encoder.parameters())

    torch.testing.assert_close(
        vectors_and_gradients(attention.IN_BLOCKS), vectors_and_gradients("sdpa")
    )
