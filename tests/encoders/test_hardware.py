"""What a GPU would do is played by torch's own functions, replaced."""

import pytest
import torch

from classifier.encoders import hardware
from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm
from classifier.terms.siamese import Siamese
from kiidweb.system import checkup


@pytest.fixture
def v100(monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    monkeypatch.setattr(torch, "ones", fail)
    for cached in ("device", "gpu_fault"):
        monkeypatch.setattr(hardware, cached, getattr(hardware, cached).__wrapped__)


def test_a_card_with_no_kernels_gives_way_to_the_cpu_and_doctor_names_the_build(v100):
    assert hardware.device().type == "cpu"
    assert checkup.device().status == "warning"
    assert "Tesla V100. Install its CUDA 12.6 build" in checkup.device().remedy


def test_no_kernel_code_is_fetched_or_compiled():
    from torch._native.common_utils import check_native_jit_disabled
    from transformers.integrations.hub_kernels import _kernels_enabled

    assert check_native_jit_disabled()
    assert not _kernels_enabled()


def test_the_siamese_model_scales_its_gradients_in_fp16(encoders, monkeypatch):
    scales, step = [], torch.amp.GradScaler.step

    def watched(scaler, optimiser):
        scales.append(scaler.get_scale())
        return step(scaler, optimiser)

    monkeypatch.setattr(hardware, "precision", lambda: torch.float16)
    monkeypatch.setattr(torch.amp.GradScaler, "step", watched)
    concepts = [Concept("bonds", ""), Concept("shares", "")]
    Siamese(encoder=encoders["bert"], epochs=1).fit(
        [LabelledTerm("european bonds", "bonds")], concepts, Workspace()
    )
    assert scales[0] > 1
