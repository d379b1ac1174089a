"""Classifies tweets with BERT-base in int8 ONNX, on one thread.

python bert_int8.py FOLDER < tweets.json
"""

import sys
from pathlib import Path

import numpy as np
from common import MOST_TOKENS, by_length, clean, session_of, time_tweets
from transformers import AutoTokenizer

folder = Path(sys.argv[1])
tokenizer, session = AutoTokenizer.from_pretrained(folder), session_of(folder / "int8.onnx")


def run(ids: np.ndarray, mask: np.ndarray) -> list[str]:
    logits = session.run(None, {"input_ids": ids, "attention_mask": mask})[0]
    return [str(label) for label in logits.argmax(axis=1)]


def classify(texts: list[str], batch: int) -> list[str]:
    tokens = tokenizer([clean(text) for text in texts], truncation=True, max_length=MOST_TOKENS)
    return by_length(tokens["input_ids"], batch, run)


time_tweets(classify)
