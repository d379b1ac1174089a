"""Classifying tweets: beside other ways to run an encoder, and on two cores."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks import peers, texts
from benchmarks.measuring import Line, Options, cpu_seconds, require, versus
from benchmarks.rig import Servers
from smokewatch.models import Classifier, decide

# The peers clean a text more simply, and do not round to int8.
LEAST_AGREEMENT = 0.85


def agreement(ours: list[str], theirs: list[str]) -> str:
    share = fmean(one == other for one, other in zip(ours, theirs, strict=True))
    require(share >= LEAST_AGREEMENT, f"the peer agrees on only {share:.0%} of categories")
    return f"{share:.0%} of categories agree"


def _fresh(threads: int) -> Classifier:
    """With its vocabularies loaded, and no tweet in its cache."""
    classifier = Classifier(threads=threads)
    classifier.classify(["Vaping gave me a cough"])
    return classifier


def _peer(script: str, model: Path, tweets: list[str]) -> dict[str, Any]:
    command = [peers.python_of("torch"), peers.HERE / script, model]
    output = subprocess.check_output(command, input=json.dumps(tweets).encode())
    result: dict[str, Any] = json.loads(output)
    require(len(result["categories"]) == len(tweets), f"{script} left out some tweets")
    return result


def measure(options: Options, _: Servers) -> Iterator[Line]:
    tweets = texts.tobacco_tweets(options.data)[: options.size(1000)]
    bert = _peer("bert_int8.py", peers.bert_base(), tweets)
    classifier, labels = _fresh(1), []
    labelling = cpu_seconds(lambda: labels.extend(map(decide, classifier.read(tweets))))
    classifier = _fresh(1)
    judging = cpu_seconds(lambda: classifier.classify(tweets))
    torch = _peer("minilm_torch.py", peers.fp32_model(), tweets)

    agreed = agreement([label.category for label in labels], torch["categories"])
    others = [
        (f"BERT-base in int8 ONNX (batches of {bert['batch']})", bert, 6),
        (f"our encoder in transformers (batches of {torch['batch']}; {agreed})", torch, 3),
    ]
    for work, seconds in (("labels alone", labelling), ("with claims and passages", judging)):
        for name, result, goal in others:
            ours, theirs = len(tweets) / seconds, len(tweets) / result["seconds"]
            yield versus(f"Tweets a CPU-second, {work}", ours, name, theirs, goal)


def two_cores(options: Options, _: Servers) -> Iterator[Line]:
    tweets = texts.tobacco_tweets(options.data)[: options.size(1000)]
    rates: dict[int, list[float]] = {1: [], 2: []}
    verdicts = {}
    for threads in (1, 2) * 3:
        classifier = _fresh(threads)
        began = time.perf_counter()
        verdicts[threads] = classifier.classify(tweets)
        rates[threads].append(len(tweets) / (time.perf_counter() - began))
    require(verdicts[1] == verdicts[2], "two threads gave other verdicts than one")
    yield versus("Tweets a second on two threads", median(rates[2]), "one", median(rates[1]), 1.7)
