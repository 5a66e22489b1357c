"""Transformer encoders: reading texts in windows, fine-tuning, and scoring.

Only `hardware`, `loading`, `network`, `checkpoints` and `training` import torch when they are
imported. The other modules are safe in the web process.
"""
