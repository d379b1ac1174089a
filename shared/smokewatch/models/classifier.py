"""Texts in, verdicts out."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from smokewatch.labels import CATEGORIES, PRODUCTS, STATUSES, Head
from smokewatch.models.calibration import Vector
from smokewatch.models.cleaning import clean
from smokewatch.models.decision import Adapter, Reading, decide, pool, worst
from smokewatch.models.encoder import BUNDLED, Encoder
from smokewatch.models.passages import driving_passage, split_passages
from smokewatch.models.relations import find_claims
from smokewatch.verdict import Verdict

LONG_POST = 40  # words


def usable_cores() -> int:
    return os.process_cpu_count() or 1


class Classifier:
    """Safe to share between threads. A verdict depends on its text alone, never on its batch."""

    def __init__(self, folder: Path | None = None, threads: int | None = None) -> None:
        self.encoder = Encoder(folder or BUNDLED)
        self.version = self.encoder.version
        self._threads = threads or usable_cores()

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Embeddings and probabilities, which `decide` turns into labels."""
        return self._each(self._read, texts)

    def classify(
        self, texts: Sequence[str], *, explain: bool = False, adapter: Adapter | None = None
    ) -> list[Verdict]:
        """One verdict for each text, in order. With `explain`, every verdict has a passage."""
        version = f"{self.version}+{adapter.version}" if adapter else self.version

        def judge(text: str) -> Verdict:
            labels = decide(self._read(text), adapter)
            explained = explain or labels.severity != "green" or labels.relapse
            return Verdict(
                **vars(labels),
                claims=find_claims(text, self.encoder),
                passage=driving_passage(text, labels, self._read) if explained else None,
                model_version=version,
            )

        return self._each(judge, texts)

    def _each[Result](self, work: Callable[[str], Result], texts: Sequence[str]) -> list[Result]:
        distinct = list(dict.fromkeys(texts))
        if self._threads == 1 or len(distinct) < 2:
            results = list(map(work, distinct))
        else:
            with ThreadPoolExecutor(self._threads) as threads:
                results = list(threads.map(work, distinct))
        by_text = dict(zip(distinct, results, strict=True))
        return [by_text[text] for text in texts]

    def _read(self, text: str) -> Reading:
        embeddings, logits = self.encoder.encode(clean(text))
        calibration = self.encoder.calibration
        chances = calibration.probabilities
        probabilities: dict[Head, Vector] = {
            "category": pool(chances(logits, "category"), CATEGORIES.index("unrelated")),
            "product": pool(chances(logits, "product"), PRODUCTS.index("none")),
            "status": pool(chances(logits, "status"), STATUSES.index("unknown")),
            "severity": worst(chances(logits, "severity"), calibration.thresholds),
        }
        embedding = embeddings.sum(axis=0)
        return Reading(
            text=text,
            embedding=embedding / np.linalg.norm(embedding),
            probabilities=probabilities,
            relapse=self._relapse(text, logits),
            thresholds=calibration.thresholds,
        )

    def _relapse(self, text: str, logits: Vector) -> float:
        """Any long story of quitting resembles a slip, so one passage must tell of it alone."""
        calibration = self.encoder.calibration

        def chance(of: Vector) -> float:
            return float(calibration.probabilities(of, "relapse")[:, 1].max())

        whole = chance(logits)
        if whole < calibration.thresholds.relapse or len(text.split()) <= LONG_POST:
            return whole
        parts = (self.encoder.encode(clean(part)).logits for part in split_passages(text))
        return min(whole, max(map(chance, parts)))
