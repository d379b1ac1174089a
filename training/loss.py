"""How far a network's answers are from the labels."""

import torch
from torch import Tensor

from training.batches import Batch
from training.network import MEMBERS

SMOOTHING = 0.01
EARLY_WEIGHT = 0.3  # of each early exit's loss, beside the last one's


def _log_totals(logits: Tensor) -> Tensor:
    """The logarithm of each output's summed odds."""
    return (logits[..., None] + MEMBERS.log()).logsumexp(-2)


def loss_of(answers: Tensor, batch: Batch) -> Tensor:
    """Any label in an example's set is right, and the early exits also imitate the last.

    An early answer is given only when it is confident, so it must also learn when to doubt.
    """
    log_chances = answers - _log_totals(answers) @ MEMBERS.T
    right = _log_totals(log_chances.masked_fill(~batch.right, -torch.inf))
    mean = log_chances @ MEMBERS / MEMBERS.sum(0)
    from_labels = -batch.weights * ((1 - SMOOTHING) * right + SMOOTHING * mean)
    last = log_chances[-1].detach()
    from_last = batch.asked * (last.exp() * (last - log_chances) @ MEMBERS)
    by_exit = (from_labels + from_last).sum(2).mean(1)
    return by_exit[-1] + EARLY_WEIGHT * by_exit[:-1].sum()
