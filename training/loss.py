"""How far a network's answers are from the labels, and from its teacher's."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from training.batches import Batch, device
from training.network import OUTPUT_OF_COLUMN

SMOOTHING = 0.01
EARLY_WEIGHT = 0.3  # of each early exit's loss, beside the last one's
LABEL_WEIGHT = 0.3  # beside a teacher, which has already weighed the labels against each other


@cache
def _members() -> Tensor:
    """For each logit, a 1 at its output."""
    return functional.one_hot(OUTPUT_OF_COLUMN).float().to(device())


def _log_totals(logits: Tensor) -> Tensor:
    """The logarithm of each output's summed odds."""
    return (logits[..., None] + _members().log()).logsumexp(-2)


def _log_chances(logits: Tensor) -> Tensor:
    return logits - _log_totals(logits) @ _members().T


def loss_of(answers: Tensor, batch: Batch, advice: Tensor | None) -> Tensor:
    """Any label in an example's set is right. Without advice, early exits imitate the last.

    An early answer is given only when it is confident, so it must also learn when to doubt.
    """
    ours = _log_chances(answers)
    right = _log_totals(ours.masked_fill(~batch.right, -torch.inf))
    mean = ours @ _members() / _members().sum(0)
    from_labels = -batch.weights * ((1 - SMOOTHING) * right + SMOOTHING * mean)
    theirs = ours[-1].detach() if advice is None else _log_chances(advice)
    from_teacher = batch.asked * (theirs.exp() * (theirs - ours) @ _members())
    label_weight = 1 if advice is None else LABEL_WEIGHT
    by_exit = (label_weight * from_labels + from_teacher).sum(2).mean(1)
    return by_exit[-1] + EARLY_WEIGHT * by_exit[:-1].sum()
