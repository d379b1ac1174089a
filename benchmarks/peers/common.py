"""What the peers share: plain cleaning, reading the logits, and timing a list of tweets."""

import json
import re
import sys
import time
from collections.abc import Callable
from itertools import batched
from pathlib import Path

import numpy as np
import onnxruntime

MOST_TOKENS = 162
LINK, HANDLE = re.compile(r"https?://\S*"), re.compile(r"@\w+")


def clean(text: str) -> str:
    return HANDLE.sub("@", LINK.sub(" http ", text)).lower()


def session_of(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Heads:
    def __init__(self, model: Path) -> None:
        self._layout = json.loads((model / "outputs.json").read_bytes())

    def labels(self, logits: np.ndarray) -> dict[str, str]:
        return {
            head: labels[logits[start : start + len(labels)].argmax()]
            for head, (start, labels) in self._layout.items()
            if head != "relation"
        }


def time_tweets(classify: Callable[[list[str], int], list[str]]) -> None:
    """Take tweets on stdin. Print their categories, and the CPU time at the best batch size."""
    tweets = json.load(sys.stdin)

    def timed(texts: list[str], batch: int) -> tuple[float, list[str]]:
        before = time.process_time()
        categories = classify(texts, batch)
        return time.process_time() - before, categories

    classify(tweets[:8], 4)
    batch = min((1, 4, 16), key=lambda size: timed(tweets[:96], size)[0])
    seconds, categories = timed(tweets, batch)
    json.dump({"seconds": seconds, "batch": batch, "categories": categories}, sys.stdout)


def by_length(
    tokens: list[list[int]], batch: int, run: Callable[[np.ndarray, np.ndarray], list[str]]
) -> list[str]:
    """Run on ids and a mask, in batches of like length, so that little of each is padding."""
    order = sorted(range(len(tokens)), key=lambda at: len(tokens[at]))
    results: dict[int, str] = {}
    for some in batched(order, batch, strict=False):
        ids = np.zeros((len(some), len(tokens[some[-1]])), np.int64)
        for row, at in zip(ids, some, strict=True):
            row[: len(tokens[at])] = tokens[at]
        results.update(zip(some, run(ids, (ids != 0).astype(np.int64)), strict=True))
    return [results[at] for at in range(len(tokens))]
