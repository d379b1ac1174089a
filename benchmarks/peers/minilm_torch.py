"""Classifies tweets with smokewatch's own weights in transformers, in fp32 on one thread.

python minilm_torch.py FP32_FOLDER < tweets.json
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from common import MOST_TOKENS, Heads, by_length, clean, time_tweets
from transformers import AutoTokenizer, BertConfig, BertModel

LAYER = (
    *(f"attention.self.{part}" for part in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)

folder = Path(sys.argv[1])
torch.set_num_threads(1)
torch.set_grad_enabled(False)

# The file holds the weights in the order in which the network uses them.
arrays = map(onnx.numpy_helper.to_array, onnx.load(folder / "model.onnx").graph.initializer)
grams, gram_scales, rarity, gram_bias, words, scales, positions, *rest, focus, votes, bias = (
    torch.tensor(array) for array in arrays if array.dtype != np.int64
)
layers, width = len(rest) // (2 * len(LAYER)), words.shape[1]
modules = ["embeddings.LayerNorm"]
modules += [f"encoder.layer.{number}.{part}" for number in range(layers) for part in LAYER]
names = [f"{module}.{kind}" for module in modules for kind in ("weight", "bias")]
config = BertConfig(
    vocab_size=len(words),
    hidden_size=width,
    num_hidden_layers=layers,
    intermediate_size=4 * width,
    max_position_embeddings=len(positions),
    type_vocab_size=1,
)
encoder = BertModel(config, add_pooling_layer=False).eval()
encoder.load_state_dict(
    {name: weight.t() for name, weight in zip(names, rest, strict=True)}
    | {
        "embeddings.word_embeddings.weight": words * scales,
        "embeddings.position_embeddings.weight": positions,
        "embeddings.token_type_embeddings.weight": torch.zeros(1, width),
    }
)
tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
heads = Heads(folder)


def gram_scores(ids: torch.Tensor) -> torch.Tensor:
    """The model's linear part, over tokens and hashed pairs of them."""
    pairs = (ids[:, :-1] * len(words) + ids[:, 1:]) % (len(grams) - len(words)) + len(words)
    rows, present = torch.cat([ids, pairs], 1), torch.cat([ids, ids[:, 1:]], 1) != 0
    total = (grams[rows] * gram_scales[rows] * present[..., None]).sum(1)
    return total / (rarity[rows] * present).norm(dim=1, keepdim=True) + gram_bias


def run(ids: np.ndarray, mask: np.ndarray) -> list[str]:
    present = torch.from_numpy(mask)
    with torch.inference_mode():
        states = encoder(torch.from_numpy(ids), present).last_hidden_state
        attention = (states @ focus).masked_fill(present[..., None] == 0, -torch.inf).softmax(1)
        logits = (attention * (states @ votes + bias)).sum(1)
        logits[:, : len(gram_bias)] += gram_scores(torch.from_numpy(ids))
    return [heads.labels(row)["category"] for row in logits.numpy()]


def classify(texts: list[str], batch: int) -> list[str]:
    tokens = tokenizer([clean(text) for text in texts], truncation=True, max_length=MOST_TOKENS)
    return by_length(tokens["input_ids"], batch, run)


time_tweets(classify)
