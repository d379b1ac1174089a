"""Runs one stage of training, seeded and resumable."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from training.batches import batch_of
from training.corpus import Example
from training.loss import loss_of
from training.network import Network
from training.pretrained import load_tokenizer

log = logging.getLogger(__name__)
SAVE_EVERY = 300  # seconds
LAYER_DECAY = 0.85  # each layer learns this much slower than the one above


@dataclass(frozen=True)
class Schedule:
    rate: float
    batch: int
    frozen_layers: int = 0


@dataclass(frozen=True)
class Stage:
    name: str
    examples: Sequence[Example]
    schedule: Schedule
    parent: Stage | None = None  # to start from, in place of the pretrained weights

    @cached_property
    def key(self) -> str:
        """It changes with any input, so that a stale checkpoint is never continued."""
        inputs = repr((self.parent and self.parent.key, self.schedule, self.examples)).encode()
        return f"{self.name}-{hashlib.sha256(inputs).hexdigest()[:10]}"


def load_network(checkpoint: Path | None) -> Network:
    torch.manual_seed(0)
    network = Network()
    if checkpoint:
        network.load_state_dict(torch.load(checkpoint))
    return network.eval()


def _save(value: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def make_optimiser(network: Network, rate: float) -> torch.optim.Optimizer:
    groups = [
        {"params": layer.parameters(), "lr": rate * LAYER_DECAY**height}
        for height, layer in enumerate(reversed(network.layers))
    ]
    groups.append({"params": network.exits.parameters(), "lr": 10 * rate})
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def fit(stage: Stage, work: Path) -> Path:
    """The stage's checkpoint. Whatever is missing of it or of its parent is trained."""
    path, unfinished = work / f"{stage.key}.pt", work / f"{stage.key}.unfinished"
    if path.exists():
        return path
    schedule, tokenizer = stage.schedule, load_tokenizer().compile()
    network = load_network(stage.parent and fit(stage.parent, work)).train()
    network.layers[: schedule.frozen_layers].requires_grad_(False)
    optimiser = make_optimiser(network, schedule.rate)
    peaks = [group["lr"] for group in optimiser.param_groups]
    groups = torch.randperm(len(stage.examples)).split(schedule.batch)
    done, steps = 0, len(groups)
    if unfinished.exists():
        weights, moments, done = torch.load(unfinished)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    losses, saved_at = [], time.monotonic()
    for step in range(done, steps):
        torch.manual_seed(step)  # resuming changes no dropout mask
        share = min((step + 1) / (0.06 * steps), (steps - step) / (0.94 * steps), 1)
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * share
        batch = batch_of([stage.examples[number] for number in groups[step]], tokenizer)
        loss = loss_of(network(batch), batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if len(losses) >= steps / 10 or step + 1 == steps:
            log.info("%s %d/%d: loss %.3f", stage.name, step + 1, steps, sum(losses) / len(losses))
            losses.clear()
        if time.monotonic() - saved_at > SAVE_EVERY:
            _save((network.state_dict(), optimiser.state_dict(), step + 1), unfinished)
            saved_at = time.monotonic()
    _save(network.state_dict(), path)
    unfinished.unlink(missing_ok=True)
    return path
