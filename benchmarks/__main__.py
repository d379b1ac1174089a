"""Measures smokewatch beside its peers, on Linux. docs/performance.md describes each row.

python -m benchmarks --data DIR [ROW...]
"""

import argparse
import time
from dataclasses import astuple
from pathlib import Path

import pytest

from benchmarks import classify, paced, scan, stream
from benchmarks.measuring import Options, others_cpu
from benchmarks.rig import Servers

ROWS = {
    "scan": scan.measure,
    "classify": classify.measure,
    "cores": classify.two_cores,
    "stream": stream.measure,
    "workers": stream.two_workers,
    "latency": paced.latency,
    "soak": paced.soak,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description=__doc__.split("\n")[0]
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--scale", type=float, default=1, help="a share of the usual sizes")
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; if none, all but soak"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    if not (arguments.data / "unlabelled").is_dir():
        parser.error(f"{arguments.data} holds no folder named unlabelled")
    if not 0.02 <= arguments.scale <= 1:
        parser.error("--scale must be from 0.02 to 1")
    options = Options(arguments.data, arguments.scale)

    print("| Work | smokewatch | Peer | Ratio | Goal |\n|---|---|---|---|---|", flush=True)
    with Servers() as servers:
        for name in arguments.rows or [name for name in ROWS if name != "soak"]:
            began, before = time.monotonic(), others_cpu()
            for line in ROWS[name](options, servers):
                print(f"| {' | '.join(astuple(line))} |", flush=True)
            seconds = time.monotonic() - began
            busy = max(0, others_cpu() - before) / seconds
            print(f"| ({name}: {seconds:.0f} s; other programs used {busy:.2f} cores) | | | | |")


if __name__ == "__main__":
    try:
        main()
    except (pytest.skip.Exception, pytest.fail.Exception) as fault:  # from the tests' servers
        raise SystemExit(fault.msg) from None
