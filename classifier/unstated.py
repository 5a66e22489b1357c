"""Learning from "the text does not say". It blocks auto-accept, and is never a class."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from classifier.dataset import UNKNOWN, Probabilities, Target, adjacency
from classifier.linear import LinearHead

ANSWERS = ("stated", "unstated")
FALSE_ALARM_COST = 2
"""The cost of wrongly holding back a text that does say, relative to missing one that does not."""


def stated_or_not(target: Target) -> Target:
    labels = np.where(target.labelled, 0, UNKNOWN)
    labels[list(target.unstated)] = 1
    return Target(ANSWERS, labels, adjacency(ANSWERS, ()), target.suppressed)


def with_threshold(head: LinearHead, held_out: Probabilities, target: Target) -> LinearHead:
    """Return the head with the threshold that works best on houses that it never saw."""
    scored = target.labelled & ~np.isnan(held_out[:, 1])
    chances, unstated = held_out[scored, 1].astype(np.float64), target.labels[scored] == 1
    if unstated.all() or not unstated.any():
        return head
    order = np.argsort(-chances)
    gains = np.where(unstated, 1 / unstated.sum(), -FALSE_ALARM_COST / (~unstated).sum())
    last = int(gains[order].cumsum().argmax())
    # The threshold is only ever lowered, so a text that the head calls unstated stays held back.
    boundary = min(float(logit(chances[order[last : last + 2]].clip(1e-30, 1 - 1e-9)).mean()), 0)
    shift = np.array([0, boundary * head.temperature], dtype=np.float32)
    return replace(head, bias=head.bias - shift)
