"""Runs one stage of training, seeded and resumable."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from training.batches import batches, device
from training.corpus import Example
from training.loss import loss_of
from training.network import Network
from training.pretrained import STUDENT, Pretrained

log = logging.getLogger(__name__)
SAVE_EVERY = 300  # seconds
ADVICE_BATCH = 1024


@dataclass(frozen=True)
class Schedule:
    rate: float
    batch: int
    passes: int = 1
    frozen_layers: int = 0


@dataclass(frozen=True)
class Stage:
    name: str
    encoder: Pretrained
    examples: Sequence[Example]
    schedule: Schedule
    parent: Self | None = None  # to start from, in place of the pretrained weights
    teacher: Self | None = None

    @cached_property
    def key(self) -> str:
        """It changes with any input, so that a stale checkpoint is never continued."""
        sources = [stage and stage.key for stage in (self.parent, self.teacher)]
        inputs = repr((sources, self.encoder, self.schedule, self.examples)).encode()
        return f"{self.name}-{hashlib.sha256(inputs).hexdigest()[:10]}"


def load_network(checkpoint: Path | None, encoder: Pretrained = STUDENT) -> Network:
    torch.manual_seed(0)
    network = Network(encoder)
    if checkpoint:
        network.load_state_dict(torch.load(checkpoint, map_location="cpu", mmap=True))
    return network.eval()


def _save(value: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


@torch.no_grad()
def logits_of(network: Network, examples: Sequence[Example]) -> Tensor:
    """At the last exit. Each distinct text is read once."""
    numbers = {text: n for n, text in enumerate(dict.fromkeys(e.text for e in examples))}
    distinct = [Example(text, {}) for text in numbers]
    groups = torch.arange(len(distinct)).split(ADVICE_BATCH)
    network.to(device())
    logits = [network(batch)[-1] for batch in batches(distinct, groups, network.encoder)]
    return torch.cat(logits).cpu()[[numbers[example.text] for example in examples]]


def advice_for(stage: Stage, work: Path) -> Tensor | None:
    """The teacher's logits for each of the stage's examples."""
    if not stage.teacher:
        return None
    path = work / f"{stage.key}.advice"
    if not path.exists():
        teacher = load_network(fit(stage.teacher, work), stage.teacher.encoder)
        _save(logits_of(teacher, stage.examples), path)
    return torch.load(path)


def make_optimiser(network: Network, rate: float) -> torch.optim.Optimizer:
    groups = [
        {"params": layer.parameters(), "lr": rate * network.encoder.layer_decay**height}
        for height, layer in enumerate(reversed(network.layers))
    ]
    groups.append({"params": network.exits.parameters(), "lr": 10 * rate})
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def fit(stage: Stage, work: Path) -> Path:
    """The stage's checkpoint. Whatever is missing of it, its parent or its teacher is trained."""
    path, unfinished = work / f"{stage.key}.pt", work / f"{stage.key}.unfinished"
    if path.exists():
        return path
    advice, schedule = advice_for(stage, work), stage.schedule
    network = load_network(stage.parent and fit(stage.parent, work), stage.encoder)
    network.to(device()).train().layers[: schedule.frozen_layers].requires_grad_(False)
    optimiser = make_optimiser(network, schedule.rate)
    peaks = [group["lr"] for group in optimiser.param_groups]
    order = torch.cat([torch.randperm(len(stage.examples)) for _ in range(schedule.passes)])
    groups = order.split(schedule.batch)
    done, steps = 0, len(groups)
    if unfinished.exists():
        weights, moments, done = torch.load(unfinished, map_location="cpu")
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    losses, saved_at = [], time.monotonic()
    for step, batch in enumerate(batches(stage.examples, groups[done:], stage.encoder), done):
        torch.manual_seed(step)  # resuming changes no dropout mask
        share = min((step + 1) / (0.06 * steps), (steps - step) / (0.94 * steps), 1)
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * share
        told = None if advice is None else advice[groups[step]].to(device(), non_blocking=True)
        loss = loss_of(network(batch), batch, told)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if len(losses) >= steps / 10 or step + 1 == steps:
            log.info("%s %d/%d: loss %.3f", stage.name, step + 1, steps, sum(losses) / len(losses))
            losses.clear()
        if time.monotonic() - saved_at > SAVE_EVERY:
            _save((network.state_dict(), optimiser.state_dict(), step + 1), unfinished)
            saved_at = time.monotonic()
    _save(network.state_dict(), path)
    unfinished.unlink(missing_ok=True)
    return path
