#!/usr/bin/env python3
"""Times otdist on generated inputs of every kind that its solver treats differently.

    regimes.py OTDIST FOLDER [CASE...] [--ranks N]

The inputs are written to FOLDER once. Times are of the whole process, and are also given in G: what
NumPy's BLAS takes here for the float32 product of the two feature matrices.
"""

import argparse
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Case:
    """`data` holds options of `otdist generate`, and `command` a measure with its options."""

    rows: tuple[int, int]
    width: int
    data: str = "--classes 10 --separation 0.5"
    command: str = "otdd"


CASES = {
    "plain": Case((20_000, 20_000), 256),
    "few-features": Case((100_000, 100_000), 3),
    "large-epsilon": Case((20_000, 20_000), 256, command="otdd --epsilon 100"),
    "small-epsilon": Case((20_000, 20_000), 256, command="otdd --epsilon 0.01"),
    "order-one": Case((20_000, 20_000), 256, command="otdd --p 1"),
    "unequal-sizes": Case((200_000, 2_000), 256),
    "dominant-class": Case((20_000, 20_000), 256, "--separation 0.5 --dominant-share 0.9"),
    "tiny-classes": Case((50_000, 50_000), 256, "--classes 10000"),
    "sorted-shards": Case((20_000, 20_000), 256, "--separation 0.5 --sorted --shards 8"),
    "duplicates": Case((20_000, 20_000), 256, "--separation 0.5 --copies 100"),
    "far-clusters": Case((20_000, 20_000), 256, "--separation 100"),
    "unlabelled-clusters": Case((20_000, 20_000), 256, "--separation 100", "sinkhorn"),
    "ten-times-rows": Case((200_000, 200_000), 256),
}


def product_rate() -> float:
    """Multiply-adds a second."""
    left, right = np.ones((2, 4000, 784), np.float32)
    out = np.empty((4000, 4000), np.float32)
    best = float("inf")
    for _ in range(5):
        start = time.perf_counter()
        np.matmul(left, right.T, out=out)
        best = min(best, time.perf_counter() - start)
    return out.size * 784 / best


def generated(program: str, folder: Path, case: Case, side: int) -> str:
    options = f"--rows {case.rows[side]} --width {case.width} --seed {side} {case.data}".split()
    path = folder / "-".join(word.lstrip("-") for word in options)
    if not path.exists():
        subprocess.check_output([program, "generate", str(path), *options, "--quiet"])
    return str(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("otdist")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=" ".join(CASES))
    parser.add_argument("--ranks", type=int, help="run under mpirun")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    launcher = ["mpirun", "--bind-to", "none", "-np", str(options.ranks)] if options.ranks else []
    rate = product_rate()
    for name in options.cases:
        case = CASES[name]
        inputs = [generated(options.otdist, options.folder, case, side) for side in (0, 1)]
        words = [*launcher, options.otdist, *case.command.split(), *inputs, "--json", "--quiet"]
        start = time.perf_counter()
        run = json.loads(subprocess.check_output(words))["run"]
        seconds = time.perf_counter() - start
        products = seconds * rate / (case.rows[0] * case.rows[1] * case.width)
        print(
            f"{name:20}{seconds:7.2f} s{products:7.1f} G{max(run['peak_memory']) / 1e9:6.2f} GB"
            f"{run['passes']:4} passes{run['label_pairs_solved']:9} label pairs",
            flush=True,
        )


if __name__ == "__main__":
    main()
