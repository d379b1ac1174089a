"""A BERT encoder that can answer at several depths, with an attention-pooled head for each output.

A batch is packed into one long sequence, not padded. On a CPU that lets posts of every length
and task share a batch at no cost.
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
OUTPUT_OF_COLUMN = torch.repeat_interleave(torch.tensor(list(map(len, OUTPUTS.values()))))


@cache
def pretrained_folder() -> Path:
    files = ["model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(PRETRAINED, allow_patterns=files))


@cache
def _masks() -> Tensor:
    draws = torch.rand(2**23, generator=torch.Generator().manual_seed(0))
    return (draws >= DROPOUT) / (1 - DROPOUT)


def dropout(states: Tensor, training: bool) -> Tensor:
    """With a random stretch of one long mask. Drawing fresh ones takes a tenth of a CPU's time."""
    if not training:
        return states
    start = int(torch.randint(len(_masks()) - states.numel(), ()))
    return states * _masks()[start : start + states.numel()].view_as(states)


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

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        attended = []
        for post in self.project(states).split(lengths):
            query, key, value = post.view(1, len(post), 3, ATTENTION_HEADS, -1).permute(
                2, 0, 3, 1, 4
            )
            heads = functional.scaled_dot_product_attention(query, key, value)
            attended.append(heads.transpose(1, 2).reshape(-1, WIDTH))
        update = self.merge(torch.cat(attended))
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

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        scores = (states @ self.focus)[:, OUTPUT_OF_COLUMN].split(lengths)
        votes = self.heads(dropout(states, self.training)).split(lengths)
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
        lengths = [len(post) for post in posts]
        states = self.words[[token for post in posts for token in post]]
        states = states + torch.cat([self.positions[:length] for length in lengths])
        states = functional.layer_norm(states, [WIDTH], self.scale, self.shift, EPSILON)
        states = dropout(states, self.training)
        answers = []
        for layers, exit_ in self.blocks():
            for layer in layers:
                states = layer(states, lengths)
            answers.append(exit_(states, lengths))
        return answers
