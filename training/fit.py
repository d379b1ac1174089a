"""One seeded, resumable pass over a list of examples."""

import hashlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer, Truncation
from torch import Tensor
from torch.nn import functional

from smokewatch.models.outputs import COLUMNS, OUTPUTS, WINDOW
from training.corpus import Example
from training.network import LAYERS, Network, fastest_precision, pretrained_folder

log = logging.getLogger(__name__)
SAVE_EVERY = 100  # steps
SMOOTHING = 0.03
LAYER_DECAY = 0.85  # each layer learns this much slower than the one above
EARLY_WEIGHT = 0.3  # of each early exit's loss, beside the last one's


@dataclass(frozen=True)
class Schedule:
    rate: float
    batch: int = 32
    frozen_layers: int = 0
    seed: int = 0


def load_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(pretrained_folder() / "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(WINDOW + 2)
    return tokenizer


def loss_of(logits: Tensor, batch: Sequence[Example]) -> Tensor:
    """Cross-entropy against sets of labels: any label in an example's set is right."""
    total = logits.new_zeros(())
    for name, labels in OUTPUTS.items():
        rows = [row for row, example in enumerate(batch) if name in example.targets]
        if not rows:
            continue
        allowed = torch.tensor(
            [[label in batch[row].targets[name] for label in labels] for row in rows]
        )
        weights = torch.tensor([batch[row].weights.get(name, 1.0) for row in rows])
        scores = logits[rows, COLUMNS[name]].log_softmax(1)
        right = scores.masked_fill(~allowed, -torch.inf).logsumexp(1)
        total = total - (weights * ((1 - SMOOTHING) * right + SMOOTHING * scores.mean(1))).sum()
    return total / len(batch)


def imitation(logits: Tensor, teacher: Tensor, batch: Sequence[Example]) -> Tensor:
    """How far an early exit is from the last, on outputs with and without a label.

    An early answer is given only when it is confident, so it must also learn when to doubt.
    """
    is_pair = torch.tensor(["relation" in example.targets for example in batch])
    total = logits.new_zeros(())
    for name, columns in COLUMNS.items():
        rows = is_pair == (name == "relation")
        ours, theirs = (side[rows, columns].log_softmax(1) for side in (logits, teacher.detach()))
        total = total + functional.kl_div(ours, theirs, reduction="sum", log_target=True)
    return total / len(batch)


def total_loss(answers: list[Tensor], batch: Sequence[Example]) -> Tensor:
    *early, last = answers
    losses = (loss_of(logits, batch) + imitation(logits, last, batch) for logits in early)
    return loss_of(last, batch) + EARLY_WEIGHT * sum(losses) / 2


def make_optimiser(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    network.layers[: schedule.frozen_layers].requires_grad_(False)
    groups = [
        {"params": layer.parameters(), "lr": schedule.rate * LAYER_DECAY ** (LAYERS - 1 - depth)}
        for depth, layer in enumerate(network.layers)
    ]
    groups.append({"params": network.exits.parameters(), "lr": 10 * schedule.rate})
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def checkpoint_of(
    name: Path, parent: Path | None, examples: Sequence[Example], schedule: Schedule
) -> Path:
    """A path that changes with any input, so that a stale checkpoint is never continued."""
    inputs = repr((parent and parent.name, schedule, examples)).encode()
    return name.with_name(f"{name.name}-{hashlib.sha256(inputs).hexdigest()[:10]}.pt")


def load_network(checkpoint: Path | None) -> Network:
    torch.manual_seed(0)
    network = Network()
    if checkpoint:
        network.load_state_dict(torch.load(checkpoint)["network"])
    return network.eval()


def fit(name: Path, parent: Path | None, examples: Sequence[Example], schedule: Schedule) -> Path:
    """Train `parent`, or the pretrained encoder, on the examples in order. Gives the checkpoint."""
    path = checkpoint_of(name, parent, examples, schedule)
    path.parent.mkdir(parents=True, exist_ok=True)
    network = load_network(parent)
    tokenizer = load_tokenizer().compile()
    optimiser = make_optimiser(network, schedule)
    peaks = [group["lr"] for group in optimiser.param_groups]
    steps = len(examples) // schedule.batch
    done = 0
    if path.exists():
        saved = torch.load(path)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    network.train()
    losses, tokens, started = [], 0, time.process_time()
    for step in range(done, steps):
        torch.manual_seed(schedule.seed * 1_000_000 + step)  # resuming changes no dropout mask
        share = min((step + 1) / (0.06 * steps), (steps - step) / (0.94 * steps))
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * share
        batch = examples[step * schedule.batch : (step + 1) * schedule.batch]
        posts = [tokenizer.encode(example.text).ids for example in batch]
        with fastest_precision():
            answers = network(posts)
        loss = total_loss(answers, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        tokens += sum(map(len, posts))
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save({**state, "done": step + 1}, path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
            rate = tokens / (time.process_time() - started)
            mean = sum(losses) / len(losses)
            log.info("%s %d/%d: loss %.3f, %.0f tokens/s", path.stem, step + 1, steps, mean, rate)
            losses.clear()
    return path
