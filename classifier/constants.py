"""Constants that the database rows depend on. Every command loads this, so it has no NumPy."""

from enum import StrEnum

DEFAULT_PRECISION = 0.98
FEWEST_TO_LEARN = 4
BY_TEXT = "text:"
"""The prefix of every fund's group when there are too few houses to split by house."""


class Fold(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"
