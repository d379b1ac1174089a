"""The two pretrained encoders: the one that ships, and the large one that teaches it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer, Truncation

from smokewatch.models.outputs import WINDOW


@dataclass(frozen=True)
class Pretrained:
    name: str  # on Hugging Face
    width: int
    attention_heads: int
    epsilon: float
    depths: tuple[int, ...]  # the layers after which it can answer
    layer_decay: float  # each layer learns this much slower than the one above
    prefix: str = ""  # of its weights' names
    first_position: int = 0


STUDENT = Pretrained("sentence-transformers/all-MiniLM-L6-v2", 384, 12, 1e-12, (2, 4, 6), 0.85)
TEACHER = Pretrained("FacebookAI/roberta-large", 1024, 16, 1e-5, (24,), 0.96, "roberta.", 2)


@cache
def folder_of(encoder: Pretrained) -> Path:
    files = ["model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(encoder.name, allow_patterns=files))


def load_tokenizer(encoder: Pretrained = STUDENT) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder_of(encoder) / "tokenizer.json"))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(WINDOW + 2)
    return tokenizer
