"""The pretrained encoder."""

from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer, Truncation

from smokewatch.models.outputs import WINDOW

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, WIDTH, ATTENTION_HEADS, EPSILON = 6, 384, 12, 1e-12


@cache
def pretrained_folder() -> Path:
    return Path(snapshot_download(NAME, allow_patterns=["model.safetensors", "tokenizer.json"]))


def load_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(pretrained_folder() / "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(WINDOW + 2)
    return tokenizer
