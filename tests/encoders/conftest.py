import pytest

from tests.encoders.tiny import tiny_encoder


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    from tests.encoders.longformer_stand_in import fill_longformer

    folder = tmp_path_factory.mktemp("encoders")
    made = {kind: tiny_encoder(kind, folder / kind) for kind in ("bert", "roberta", "modernbert")}
    longformer = fill_longformer(made["roberta"], folder / "longformer", context=256, attention=32)
    return {**made, "longformer": str(longformer)}
