"""Calibrates on rows that each fold model never saw, and records what the models say of them.

Everything here runs the exported int8 models through the product's own classifier.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import log_loss

from smokewatch.models import Classifier
from smokewatch.models.calibration import Calibration
from smokewatch.models.outputs import COLUMNS, OUTPUTS
from training.corpus import VALIDATION_FOLDS, Row, example_of, validation_rows
from training.export import write_calibration
from training.relations import post_pairs
from training.thresholds import SURE, thresholds_for


def unseen_rows(data: Path, fold: int) -> Iterator[tuple[str, list[Row]]]:
    for name in VALIDATION_FOLDS:
        yield name, [row for row in validation_rows(data, name) if row["fold"] == fold]


def temperature(logits: np.ndarray, truth: list[int]) -> float:
    def loss(value: float) -> float:
        chances = softmax(logits.astype(np.float64) / value, axis=1)
        return float(log_loss(truth, chances, labels=range(logits.shape[1])))

    return round(float(minimize_scalar(loss, bounds=(0.3, 4), method="bounded").x), 3)


def calibrate(data: Path, fold_models: Sequence[Path]) -> Calibration:
    """One temperature for each output, and the thresholds, fitted on the folds pooled."""
    logits, truth, crises = defaultdict(list), defaultdict(list), []
    for fold, folder in enumerate(fold_models):
        write_calibration(Calibration(sure=SURE), folder)
        encoder = Classifier(folder).encoder
        for name, rows in unseen_rows(data, fold):
            for example in post_pairs(rows) if name == "model/claims" else map(example_of, rows):
                windows = encoder.encode(example.text, pair=example.is_pair).logits
                if name == "human/cssrs" and example.targets["severity"] == ("crisis",):
                    crises.append(windows)
                for output, (label,) in example.targets.items():
                    logits[output].append(windows[0, COLUMNS[output]])
                    truth[output].append(OUTPUTS[output].index(label))
    temperatures = {name: temperature(np.stack(logits[name]), truth[name]) for name in OUTPUTS}
    chances = Calibration(temperatures=temperatures).probabilities
    red = OUTPUTS["severity"].index("red")
    urgent = [float(chances(windows, "severity")[:, red:].sum(1).max()) for windows in crises]
    return Calibration(temperatures=temperatures, thresholds=thresholds_for(urgent), sure=SURE)


def record_verdicts(data: Path, fold_models: Sequence[Path], path: Path) -> None:
    """Write each validation row's verdict, without any text, for the benchmark to score."""
    with path.open("w", encoding="utf-8", newline="\n") as out:
        for fold, folder in enumerate(fold_models):
            classifier = Classifier(folder, threads=1)
            for name, rows in unseen_rows(data, fold):
                verdicts = classifier.classify([row["text"] for row in rows])
                for row, verdict in zip(rows, verdicts, strict=True):
                    record: Row = {"set": name, "id": row["id"]}
                    if name == "model/claims":
                        record["claims"] = [
                            claim.model_dump(include={"item", "condition", "relation"})
                            for claim in verdict.claims
                        ]
                    else:
                        outputs = example_of(row).targets.keys()
                        record |= verdict.model_dump(include=set(outputs))
                        record["confidence"] = {
                            head: round(chance, 2)
                            for head, chance in verdict.confidence.items()
                            if head in outputs
                        }
                    out.write(json.dumps(record, separators=(",", ":")) + "\n")
