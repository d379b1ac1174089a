"""Trains a quick model that has never seen one source, to measure learning under a real shift."""

import argparse
from pathlib import Path
from random import Random

import torch

from training.corpus import WORK, example_of, read_set
from training.export import export
from training.fit import Schedule, Stage, fit, load_network
from training.stages import roughened
from training.wide import fit_wide


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.without", description=__doc__)
    parser.add_argument("source", help="a prefix of the ids in model/posts")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--out", type=Path, required=True, help="the model folder to write")
    options = parser.parse_args()
    rows = read_set(options.data, "model/posts")
    others = [example_of(row) for row in rows if not row["id"].startswith(options.source)]
    if len(others) in (0, len(rows)):
        parser.error(f"{options.source} is not a source of model/posts")
    torch.set_num_threads(1)
    stage = Stage("without", roughened(others, Random(0)), Schedule(3e-4, batch=16))
    export(load_network(fit(stage, WORK)), options.out, fit_wide(others))


if __name__ == "__main__":
    main()
