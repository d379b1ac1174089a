"""Trains, calibrates and exports the bundled model: python -m training --data DIR."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch

from smokewatch.models.calibration import Calibration
from smokewatch.models.encoder import BUNDLED, version_of
from training import stages
from training.corpus import FOLDS, VERDICTS, WORK
from training.export import export, write_calibration
from training.fit import Schedule, Stage, fit, load_network
from training.network import Network
from training.pools import Pools
from training.results import Results
from training.validate import calibrate, record_verdicts
from training.wide import Wide, fit_wide

log = logging.getLogger("training")
SHARED = Schedule(3e-4, batch=48)
FINAL = Schedule(8e-5, batch=32, frozen_layers=2)


def fold_stages(pools: Pools) -> list[Stage]:
    shared = Stage("shared", stages.shared(pools, Random(1)), SHARED)
    return [
        Stage(f"fold{fold}", stages.final(pools, fold, Random(20 + fold)), FINAL, shared)
        for fold in FOLDS
    ]


def average(checkpoints: Sequence[Path]) -> Network:
    """Models this close to one parent can be averaged, and the result has seen every row."""
    states = [load_network(checkpoint).state_dict() for checkpoint in checkpoints]
    network = load_network(None)
    network.load_state_dict({key: sum(s[key] for s in states) / len(states) for key in states[0]})
    return network


def publish(pools: Pools, checkpoints: list[Path], work: Path, out: Path, verdicts: Path) -> None:
    """Validate the fold models, and export their average with the calibration that they give."""
    wides = [fit_wide(stages.bag_of_words(pools, fold)) for fold in FOLDS]
    fold_models = [work / f"fold{fold}" for fold in FOLDS]
    for checkpoint, wide, folder in zip(checkpoints, wides, fold_models, strict=True):
        export(load_network(checkpoint), folder, wide)
    calibration = calibrate(pools.data, fold_models)
    no_exits = calibration.model_copy(update={"sure": Calibration().sure})
    for variant, path in ((no_exits, work / "without_exits.jsonl"), (calibration, verdicts)):
        for folder in fold_models:
            write_calibration(variant, folder)
        record_verdicts(pools.data, fold_models, path)
    export(average(checkpoints), out, Wide.average(wides))
    write_calibration(calibration, out)
    version = version_of(out)
    Results(pools.data, verdicts).write_summary(out, version)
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

    pools = Pools(options.data)
    checkpoints = [fit(stage, options.work) for stage in fold_stages(pools)]
    publish(pools, checkpoints, options.work, options.out, options.verdicts)


if __name__ == "__main__":
    main()
