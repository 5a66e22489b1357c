"""Transformer encoders: reading texts in windows, fine-tuning, and scoring.

Only `hardware`, `loading`, `network`, `checkpoints` and `training` import torch when they are
imported. `graph` and `runtime` import ONNX. The others are safe in the web process.
"""

import os

# Both are read when the libraries are imported. On CUDA, transformers would otherwise fetch kernel
# code from the hub, and torch would compile some of its own, which takes a C compiler.
os.environ["USE_HUB_KERNELS"] = "0"
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
# ONNX Runtime would otherwise report to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
