"""A BERT encoder that can answer at several depths, with an attention-pooled head per output."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from smokewatch.models.outputs import OUTPUTS
from training.batches import Batch
from training.pretrained import ATTENTION_HEADS, EPSILON, LAYERS, WIDTH, pretrained_folder

DEPTHS = (2, 4, LAYERS)  # the layers after which the network can answer
DROPOUT = 0.1
OUTPUT_OF_COLUMN = torch.repeat_interleave(torch.tensor(list(map(len, OUTPUTS.values()))))
MEMBERS = functional.one_hot(OUTPUT_OF_COLUMN).float()  # for each logit, a 1 at its output


def fastest_precision() -> torch.autocast:
    """bfloat16 where the processor has it, which multiplies several times as fast."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.merge_norm = nn.LayerNorm(WIDTH, EPSILON)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.narrow_norm = nn.LayerNorm(WIDTH, EPSILON)
        self.dropout = nn.Dropout(DROPOUT)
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
        heads = functional.scaled_dot_product_attention(*(p.transpose(1, 2) for p in parts), mask)
        update = self.merge(heads.transpose(1, 2).flatten(2))
        states = self.merge_norm(states + self.dropout(update))
        update = self.narrow(functional.gelu(self.widen(states)))
        return self.narrow_norm(states + self.dropout(update))


class Exit(nn.Module):
    """Turns one layer's states into logits."""

    def __init__(self) -> None:
        super().__init__()
        # Each output chooses the tokens it listens to: one sentence can outweigh a calm post.
        # At zero this is mean pooling.
        self.focus = nn.Parameter(torch.zeros(WIDTH, len(OUTPUTS)))
        self.heads = nn.Linear(WIDTH, len(OUTPUT_OF_COLUMN))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        states, owners = states.flatten(0, 1).float(), batch.owners.flatten()
        scores = states @ self.focus[:, OUTPUT_OF_COLUMN]
        # A softmax over each post's tokens. The last row gathers the padding.
        sums = scores.new_zeros(len(batch.asked) + 1, scores.shape[1])
        places = owners[:, None].expand_as(scores)
        peaks = sums.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
        odds = (scores - peaks[owners]).exp()
        votes = sums.index_add(0, owners, odds * self.heads(self.dropout(states)))
        return votes[:-1] / sums.index_add(0, owners, odds)[:-1]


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
        self.dropout = nn.Dropout(DROPOUT)
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{n}") for n in range(LAYERS))
        self.exits = nn.ModuleList(Exit() for _ in DEPTHS)

    def blocks(self) -> list[Block]:
        """Each exit, with the layers between it and the one before."""
        spans = zip((0, *DEPTHS), DEPTHS, self.exits, strict=False)
        return [(self.layers[first:last], exit_) for first, last, exit_ in spans]

    def forward(self, batch: Batch) -> Tensor:
        """The logits of each post, at each exit."""
        states = self.words[batch.tokens] + self.positions[batch.positions]
        states = functional.layer_norm(states, [WIDTH], self.scale, self.shift, EPSILON)
        states = self.dropout(states)
        same_post = batch.owners[:, None, :, None] == batch.owners[:, None, None, :]
        answers = []
        for layers, exit_ in self.blocks():
            with fastest_precision():
                for layer in layers:
                    states = layer(states, same_post)
            answers.append(exit_(states, batch))
        return torch.stack(answers)
