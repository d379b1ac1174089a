"""A BERT encoder that can answer at several depths, with an attention-pooled head for each output.

A batch is packed into full rows, not padded. On a CPU that lets posts of every length and task
share a batch at no cost.
"""

from functools import cache
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from smokewatch.models.outputs import OUTPUTS

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, WIDTH, ATTENTION_HEADS, EPSILON, DROPOUT = 6, 384, 12, 1e-12, 0.1
DEPTHS = (2, 4, LAYERS)  # the layers after which the network can answer
ROW = 176  # tokens: a window and its ends, rounded up for the processor's vectors
OUTPUT_OF_COLUMN = torch.repeat_interleave(torch.tensor(list(map(len, OUTPUTS.values()))))


@cache
def pretrained_folder() -> Path:
    files = ["model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(PRETRAINED, allow_patterns=files))


def fastest_precision() -> torch.autocast:
    """bfloat16 where the processor has it, which multiplies five times as fast."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


@cache
def _masks(kind: torch.dtype) -> Tensor:
    draws = torch.rand(2**23, generator=torch.Generator().manual_seed(0))
    return (draws >= DROPOUT).to(kind) / (1 - DROPOUT)


def dropout(states: Tensor, training: bool) -> Tensor:
    """With a random stretch of one long mask. Drawing fresh ones takes a tenth of a CPU's time."""
    if not training:
        return states
    masks = _masks(states.dtype)
    start = int(torch.randint(len(masks) - states.numel(), ()))
    return states * masks[start : start + states.numel()].view_as(states)


class Packed:
    """Posts laid end to end in rows, where each token attends only to its own post."""

    def __init__(self, posts: list[list[int]]) -> None:
        self.lengths = [len(post) for post in posts]
        used, starts = [0] * len(posts), [0] * len(posts)
        for number in sorted(range(len(posts)), key=self.lengths.__getitem__, reverse=True):
            row = next(r for r, taken in enumerate(used) if taken + self.lengths[number] <= ROW)
            starts[number] = row * ROW + used[row]
            used[row] += self.lengths[number]
        lengths = torch.tensor(self.lengths)
        positions = torch.cat([torch.arange(length) for length in self.lengths])
        self.places = torch.tensor(starts).repeat_interleave(lengths) + positions

        def laid_out(values: Tensor) -> Tensor:
            rows = torch.zeros(sum(map(bool, used)) * ROW, dtype=torch.long)
            return rows.index_put((self.places,), values).view(-1, ROW)

        self.tokens = laid_out(torch.tensor([token for post in posts for token in post]))
        self.positions = laid_out(positions)
        owners = laid_out(1 + torch.repeat_interleave(lengths))
        self.mask = (owners[:, None, :, None] != owners[:, None, None, :]).bfloat16() * -1e4


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.merge_norm = nn.LayerNorm(WIDTH, EPSILON)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.narrow_norm = nn.LayerNorm(WIDTH, EPSILON)
        origins = {
            "project": [f"attention.self.{part}" for part in ("query", "key", "value")],
            "merge": ["attention.output.dense"],
            "merge_norm": ["attention.output.LayerNorm"],
            "widen": ["intermediate.dense"],
            "narrow": ["output.dense"],
            "narrow_norm": ["output.LayerNorm"],
        }
        self.load_state_dict(
            {
                f"{name}.{kind}": torch.cat([weights[f"{prefix}.{part}.{kind}"] for part in parts])
                for name, parts in origins.items()
                for kind in ("weight", "bias")
            }
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        parts = self.project(states).unflatten(2, (3, ATTENTION_HEADS, -1)).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        # Spelled out, since torch's fused attention is slower on a CPU in bfloat16.
        heads = (query * query.shape[-1] ** -0.5 @ key.mT + mask).softmax(-1) @ value
        update = self.merge(heads.transpose(1, 2).flatten(2))
        states = self.merge_norm(states + dropout(update, self.training))
        update = self.narrow(functional.gelu(self.widen(states)))
        return self.narrow_norm(states + dropout(update, self.training))


class Exit(nn.Module):
    """Turns one layer's states into logits."""

    def __init__(self) -> None:
        super().__init__()
        # Each output chooses the tokens it listens to: one sentence can outweigh a calm post.
        # At zero this is mean pooling.
        self.focus = nn.Parameter(torch.zeros(WIDTH, len(OUTPUTS)))
        self.heads = nn.Linear(WIDTH, len(OUTPUT_OF_COLUMN))

    @torch.autocast("cpu", enabled=False)
    def forward(self, states: Tensor, batch: Packed) -> Tensor:
        states = states.flatten(0, 1).index_select(0, batch.places).float()
        scores = (states @ self.focus)[:, OUTPUT_OF_COLUMN].split(batch.lengths)
        votes = self.heads(dropout(states, self.training)).split(batch.lengths)
        return torch.stack(
            [(score.softmax(0) * vote).sum(0) for score, vote in zip(scores, votes, strict=True)]
        )


Block = tuple[nn.ModuleList, Exit]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        weights = load_file(pretrained_folder() / "model.safetensors")
        # Embeddings stay fixed, so that words absent from training keep their neighbours.
        self.words = weights["embeddings.word_embeddings.weight"]
        self.positions = (
            weights["embeddings.position_embeddings.weight"]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self.scale = weights["embeddings.LayerNorm.weight"]
        self.shift = weights["embeddings.LayerNorm.bias"]
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{n}") for n in range(LAYERS))
        self.exits = nn.ModuleList(Exit() for _ in DEPTHS)

    def blocks(self) -> list[Block]:
        """Each exit, with the layers between it and the one before."""
        spans = zip((0, *DEPTHS), DEPTHS, self.exits, strict=False)
        return [(self.layers[first:last], exit_) for first, last, exit_ in spans]

    def forward(self, posts: list[list[int]]) -> list[Tensor]:
        """The logits of each tokenised post, at each exit."""
        batch = Packed(posts)
        states = self.words[batch.tokens] + self.positions[batch.positions]
        states = functional.layer_norm(states, [WIDTH], self.scale, self.shift, EPSILON)
        states = dropout(states, self.training)
        answers = []
        for layers, exit_ in self.blocks():
            for layer in layers:
                states = layer(states, batch.mask)
            answers.append(exit_(states, batch))
        return answers
