"""A BERT encoder that can answer at several depths, with an attention-pooled head per output."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from smokewatch.models.outputs import OUTPUTS
from training.batches import Batch, device
from training.pretrained import Pretrained, folder_of

DROPOUT = 0.1
OUTPUT_OF_COLUMN = torch.repeat_interleave(torch.tensor(list(map(len, OUTPUTS.values()))))
# Not cuDNN's, which would compile anew for each number of rows.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]


def fastest_precision() -> torch.autocast:
    """bfloat16 where the processor has it, which multiplies several times as fast."""
    supported = device() == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device(), torch.bfloat16, enabled=supported)


class Layer(nn.Module):
    def __init__(self, encoder: Pretrained, weights: dict[str, Tensor], prefix: str) -> None:
        super().__init__()
        width = encoder.width
        self.attention_heads = encoder.attention_heads
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.merge_norm = nn.LayerNorm(width, encoder.epsilon)
        self.widen = nn.Linear(width, 4 * width)
        self.narrow = nn.Linear(4 * width, width)
        self.narrow_norm = nn.LayerNorm(width, encoder.epsilon)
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
        parts = self.project(states).unflatten(2, (3, self.attention_heads, -1)).unbind(2)
        heads = functional.scaled_dot_product_attention(*(p.transpose(1, 2) for p in parts), mask)
        update = self.merge(heads.transpose(1, 2).flatten(2))
        states = self.merge_norm(states + self.dropout(update))
        update = self.narrow(functional.gelu(self.widen(states)))
        return self.narrow_norm(states + self.dropout(update))


class Exit(nn.Module):
    """Turns one layer's states into logits."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Each output chooses the tokens it listens to: one sentence can outweigh a calm post.
        # At zero this is mean pooling.
        self.focus = nn.Parameter(torch.zeros(width, len(OUTPUTS)))
        self.heads = nn.Linear(width, len(OUTPUT_OF_COLUMN))
        self.dropout = nn.Dropout(DROPOUT)
        self.register_buffer("outputs", OUTPUT_OF_COLUMN.clone(), persistent=False)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        states, owners = states.flatten(0, 1).float(), batch.owners.flatten()
        scores = states @ self.focus[:, self.outputs]
        # A softmax over each post's tokens. The last row gathers the padding.
        sums = scores.new_zeros(len(batch.asked) + 1, scores.shape[1])
        places = owners[:, None].expand_as(scores)
        peaks = sums.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
        odds = (scores - peaks[owners]).exp()
        votes = sums.index_add(0, owners, odds * self.heads(self.dropout(states)))
        return votes[:-1] / sums.index_add(0, owners, odds)[:-1]


Block = tuple[nn.ModuleList, Exit]


class Network(nn.Module):
    def __init__(self, encoder: Pretrained) -> None:
        super().__init__()
        self.encoder = encoder
        stored = load_file(folder_of(encoder) / "model.safetensors")
        weights = {name.removeprefix(encoder.prefix): value for name, value in stored.items()}
        positions = weights["embeddings.position_embeddings.weight"][encoder.first_position :]
        # Embeddings stay fixed, so that words absent from training keep their neighbours.
        fixed = {
            "words": weights["embeddings.word_embeddings.weight"],
            "positions": positions + weights["embeddings.token_type_embeddings.weight"][0],
            "scale": weights["embeddings.LayerNorm.weight"],
            "shift": weights["embeddings.LayerNorm.bias"],
        }
        for name, value in fixed.items():
            self.register_buffer(name, value, persistent=False)
        self.dropout = nn.Dropout(DROPOUT)
        self.layers = nn.ModuleList(
            Layer(encoder, weights, f"encoder.layer.{n}") for n in range(encoder.depths[-1])
        )
        self.exits = nn.ModuleList(Exit(encoder.width) for _ in encoder.depths)

    def blocks(self) -> list[Block]:
        """Each exit, with the layers between it and the one before."""
        depths = self.encoder.depths
        spans = zip((0, *depths), depths, self.exits, strict=False)
        return [(self.layers[first:last], exit_) for first, last, exit_ in spans]

    def forward(self, batch: Batch) -> Tensor:
        """The logits of each post, at each exit."""
        states = self.words[batch.tokens] + self.positions[batch.positions]
        shape, epsilon = [self.encoder.width], self.encoder.epsilon
        states = self.dropout(functional.layer_norm(states, shape, self.scale, self.shift, epsilon))
        same_post = batch.owners[:, None, :, None] == batch.owners[:, None, None, :]
        answers = []
        for layers, exit_ in self.blocks():
            with fastest_precision(), sdpa_kernel(ATTENTION):
                for layer in layers:
                    states = layer(states, same_post)
            answers.append(exit_(states, batch))
        return torch.stack(answers)
