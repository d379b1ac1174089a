"""Trains, calibrates and exports the bundled model: python -m training --data DIR."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import torch

from smokewatch.models.encoder import BUNDLED, version_of
from training.corpus import FOLDS, VERDICTS, WORK
from training.export import export, write_calibration
from training.false_alarms import find_false_alarms, presumed_harmless
from training.fit import Schedule, fit, load_network
from training.network import Network
from training.results import Results
from training.stages import Stages
from training.validate import calibrate, record_verdicts
from training.wide import Wide, fit_wide

log = logging.getLogger("training")


def train(stages: Stages, work: Path) -> list[Path]:
    """The checkpoints of the five fold models, which share their first two stages."""
    broad = fit(work / "broad", None, stages.broad(Random(1)), Schedule(1.5e-4, seed=1))
    focused = fit(work / "focused", broad, stages.focused(Random(2)), Schedule(2e-4, seed=2))
    last = Schedule(1e-4, frozen_layers=2, seed=10)
    scout = fit(work / "scout", focused, stages.draft(0, Random(10)), last)
    export(load_network(scout), work / "scout")
    candidates = stages.quarantine.examples(presumed_harmless(stages.data))
    false_alarms = find_false_alarms(candidates, work / "scout")
    log.info("%d of %d harmless posts look urgent", len(false_alarms), len(candidates))
    checkpoints = []
    for fold in FOLDS:
        examples = stages.final(fold, false_alarms, Random(20 + fold))
        final = fit(work / f"fold{fold}", focused, examples, replace(last, seed=20 + fold))
        examples = stages.polish(fold, false_alarms, Random(30 + fold))
        gentle = replace(last, rate=6e-5, seed=30 + fold)
        checkpoints.append(fit(work / f"polish{fold}", final, examples, gentle))
    return checkpoints


def average(checkpoints: Sequence[Path]) -> Network:
    """Models this close to one parent can be averaged, and the result has seen every row."""
    states = [load_network(checkpoint).state_dict() for checkpoint in checkpoints]
    network = load_network(None)
    network.load_state_dict({key: sum(s[key] for s in states) / len(states) for key in states[0]})
    return network


def publish(stages: Stages, checkpoints: list[Path], work: Path, out: Path, verdicts: Path) -> None:
    """Validate the fold models, and export their average with the calibration that they give."""
    wides = [fit_wide(stages.bag_of_words(fold)) for fold in FOLDS]
    fold_models = [work / f"fold{fold}" for fold in FOLDS]
    for checkpoint, wide, folder in zip(checkpoints, wides, fold_models, strict=True):
        export(load_network(checkpoint), folder, wide)
    calibration = calibrate(stages.data, fold_models)
    for folder in fold_models:
        write_calibration(calibration, folder)
    record_verdicts(stages.data, fold_models, verdicts)
    export(average(checkpoints), out, Wide.average(wides))
    write_calibration(calibration, out)
    version = version_of(out)
    Results(stages.data, verdicts).write_summary(out, version)
    log.info("Wrote %s and %s", out, verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--work", type=Path, default=WORK, help="checkpoints")
    parser.add_argument("--out", type=Path, default=BUNDLED, help="the model folder to write")
    parser.add_argument("--verdicts", type=Path, default=VERDICTS, help="validation verdicts")
    parser.add_argument("--threads", type=int, default=1, help="more is faster, and rounds apart")
    options = parser.parse_args()
    if not (options.data / "human/smokeng.jsonl.gz").is_file():
        parser.error(f"{options.data} does not hold the data sets: see docs/training.md")
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    torch.set_num_threads(options.threads)

    stages = Stages(options.data)
    checkpoints = train(stages, options.work)
    publish(stages, checkpoints, options.work, options.out, options.verdicts)


if __name__ == "__main__":
    main()
