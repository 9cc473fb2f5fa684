#!/usr/bin/env python3
"""Times loading 60,000 x 784 in each format, beside h5py, NumPy and pandas.

    load.py OTDIST FOLDER [CASE...]

The files are written to FOLDER once and read from the page cache. otdist's time is the "read"
phase of a comparison with a two-row dataset; it includes widening to floats, which the others skip.
Each figure is the best of a few runs.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import numpy.typing as npt
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

ROWS, WIDTH, SHARDS = 60_000, 784, 8

Array = npt.NDArray[Any]
Use = Callable[[Path], object]


def pixels() -> Array:
    """Half of them zero, as in images of objects."""
    return np.random.default_rng(0).integers(-255, 256, (ROWS, WIDTH), np.int16).clip(0)


def write_hdf5(path: Path, values: Array, **storage: object) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("features", data=values, **storage)


def write_gzip_shards(folder: Path) -> None:
    folder.mkdir()
    for k, part in enumerate(np.array_split(pixels().astype("f4"), SHARDS)):
        write_hdf5(folder / f"{k}.h5", part, compression="gzip", compression_opts=1)


def write_csv(path: Path, texts: list[str]) -> None:
    """`texts` spells each of the 256 values."""
    with path.open("w") as file:
        file.write(",".join(f"p{k}" for k in range(WIDTH)) + "\n")
        spelt = np.array(texts, object)
        file.writelines(",".join(spelt[row]) + "\n" for row in pixels())


def read_hdf5(path: Path) -> object:
    with h5py.File(path) as file:
        return file["features"][()]


CASES: dict[str, tuple[Use, str, Use]] = {
    "float32.h5": (lambda path: write_hdf5(path, pixels().astype("f4")), "h5py", read_hdf5),
    "float16.h5": (lambda path: write_hdf5(path, pixels().astype("f2")), "h5py", read_hdf5),
    "float32.npy": (lambda path: np.save(path, pixels().astype("f4")), "NumPy", np.load),
    "gzip-shards": (write_gzip_shards, "h5py", lambda path: [read_hdf5(p) for p in path.iterdir()]),
    "integers.csv": (
        lambda path: write_csv(path, [str(k) for k in range(256)]),
        "pandas",
        pd.read_csv,
    ),
    "decimals.csv": (
        lambda path: write_csv(path, [f"{k / 255:.4f}" for k in range(256)]),
        "pandas",
        pd.read_csv,
    ),
}


def time_peer(read: Use, path: Path) -> float:
    start = time.perf_counter()
    kept = read(path)
    seconds = time.perf_counter() - start
    del kept
    return seconds


def time_otdist(program: str, path: Path, other: Path, *options: str) -> float:
    words = [
        program,
        "sliced",
        str(path),
        str(other),
        "--projections",
        "2",
        "--json",
        "--quiet",
        *options,
    ]
    return float(json.loads(subprocess.check_output(words))["run"]["seconds"]["read"])


def best(measure: Callable[[], float]) -> float:
    times = [measure()]
    while len(times) < 9 and sum(times) < 1:
        times.append(measure())
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("otdist")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=" ".join(CASES))
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    other = options.folder / "two-rows.h5"
    write_hdf5(other, np.eye(2, WIDTH, dtype="f4"))
    for name in options.cases:
        write, peer, read = CASES[name]
        path = options.folder / name
        if not path.exists():
            write(path)
        ours = best(partial(time_otdist, options.otdist, path, other))
        alone = best(partial(time_otdist, options.otdist, path, other, "--threads", "1"))
        theirs = best(partial(time_peer, read, path))
        print(
            f"{name:13} otdist {ours:.3f} s ({alone:.3f} s on one thread), "
            f"{peer} {theirs:.3f} s: {theirs / ours:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
