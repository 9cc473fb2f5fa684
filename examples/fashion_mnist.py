"""Ranks sources for Fashion-MNIST's test set, and finds rows that were given a wrong label.

Usage: python3 examples/fashion_mnist.py OTDIST FOLDER

It needs numpy, h5py and Debian's dataset-fashion-mnist (Xiao, Rasul and Vollgraf, Zalando
Research, 2017), and leaves its datasets and reports in FOLDER.
"""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

DATA = Path("/usr/share/datasets/fashion-mnist")
ROWS = 10_000
WRONG = 500
Bytes = NDArray[np.uint8]


def load(part: str) -> tuple[Bytes, Bytes]:
    def read(name: str, header: int) -> Bytes:
        content = gzip.decompress((DATA / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28)[:ROWS], read("labels-idx1", 8)[:ROWS]


def save(name: str, images: Bytes, labels: Bytes) -> str:
    with h5py.File(name, "w") as file:
        file.update(features=images / np.float32(255), labels=labels)
    return name


def main(otdist: str) -> None:
    target = save("test.h5", *load("t10k"))
    images, labels = load("train")
    random = np.random.default_rng(1)
    wrong = random.choice(ROWS, WRONG, replace=False)
    spoilt = labels.copy()
    spoilt[wrong] = (labels[wrong] + random.integers(1, 10, WRONG)) % 10
    shoes = np.isin(labels, [5, 7, 9])
    sources = [
        save("train.h5", images, labels),
        save("mislabelled.h5", images, spoilt),
        save("mirrored.h5", images[:, :, ::-1], labels),
        save("upside-down.h5", images[:, ::-1], labels),
        save("shoes.h5", images[shoes], labels[shoes]),
    ]
    subprocess.run([otdist, "rank", target, *sources, "--report", "ranking.html"], check=True)

    shares = {}
    for measure in ("otdd", "sinkhorn"):
        out = f"{measure}.h5"
        subprocess.run([otdist, measure, "mislabelled.h5", target, "--out", out], check=True)
        with h5py.File(out) as file:
            shares[measure] = file["a/cost_share"][:]
    # An odd image is costly with or without labels, and a wrong label only with them.
    suspects = np.argsort(shares["sinkhorn"] - shares["otdd"])
    for looked_at in (100, WRONG, 2 * WRONG):
        found = np.isin(suspects[:looked_at], wrong).sum()
        print(f"the first {looked_at} suspects hold {found} of the {WRONG} wrong labels")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program = str(Path(sys.argv[1]).resolve()) if os.sep in sys.argv[1] else sys.argv[1]
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[2])
    main(program)
