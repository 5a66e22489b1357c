"""Making and judging extra training samples for rare classes.

Only `augment.eda`, and `augment.noise` through it, import torch.
"""
