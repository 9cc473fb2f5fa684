"""The problems that are timed, and their data."""

import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROWS = (200, 2_000, 20_000)
WIDTHS = (2, 64, 2_048)
CLASSES = (2, 100, 1_000)
LABELLED = ("otdd", "jdot", "otce", "f-otce", "jc-otce", "sotdd")
UNLABELLED = ("sinkhorn", "wasserstein", "sliced", "gaussian", "mmd", "gromov")
WITHOUT_P = ("gaussian", "mmd", "gromov")
HEADLINE = ("otdd", "sinkhorn", "wasserstein")
# Where the package dataset-fashion-mnist puts it.
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


class Side(NamedTuple):
    x: Array
    y: Array
    weights: Array


@dataclass(frozen=True)
class Cell:
    measure: str
    rows: int
    width: int
    classes: int
    p: int
    uneven: bool
    real: bool

    @property
    def options(self) -> dict[str, int]:
        return {} if self.measure in WITHOUT_P else {"p": self.p}

    @property
    def target(self) -> int:
        """How many times as fast as the fastest peer otdist aims to be."""
        return 10 if self.measure in HEADLINE and self.rows >= 10_000 else 2

    @property
    def shape(self) -> str:
        parts = ["Fashion-MNIST" if self.real else f"{self.width:,} features"]
        if self.measure in LABELLED and not self.real:
            parts.append(f"{self.classes:,} classes")
        parts += [f"p = {p}" for p in self.options.values()]
        return ", ".join([*parts, "weighted"] if self.uneven else parts)


def cells_of(measure: str, seed: int) -> list[Cell]:
    """Each width and the real data, with the other factors taking turns; for `otdd`, each width
    with each number of classes. The seed sets where the turns start."""
    turn = seed + (LABELLED + UNLABELLED).index(measure)
    shapes = [
        (width, CLASSES[(k + turn + shift) % 3])
        for k, width in enumerate(WIDTHS)
        for shift in range(3 if measure == "otdd" else 1)
    ]
    return [
        Cell(measure, rows, width, classes, 1 + k % 2, k // 2 % 2 == 1, width not in WIDTHS)
        for k, (width, classes) in enumerate([*shapes, (784, 10)], turn)
        for rows in ROWS
        if measure != "gromov" or rows * width < 10**5 or rows < ROWS[-1]  # Else it takes minutes.
    ]


def generated(cell: Cell, axes: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Overlapping classes, each with its own spread along each of the `axes`. Like an embedding's,
    the spreads fall off by a power law. Rows too few for the classes leave some of them out."""
    decay = np.arange(1, cell.width + 1) ** -0.5
    means = 0.7 * decay * random.normal(size=(cell.classes, cell.width))
    spreads = decay * random.lognormal(0, 0.3, (cell.classes, cell.width))
    y = np.unique(random.integers(cell.classes, size=cell.rows), return_inverse=True)[1]
    x = random.standard_normal((cell.rows, cell.width), np.float32)
    return (x * spreads.astype(np.float32)[y] + means.astype(np.float32)[y]) @ axes, y


def fashion(cell: Cell, random: np.random.Generator) -> list[tuple[Array, Array]]:
    """Two disjoint samples of the training set, the second upside down."""

    def read(name: str, header: int) -> Array:
        packed = (FASHION_MNIST / f"train-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    a, b = random.choice(len(labels), (2, cell.rows), replace=False)
    return [
        (x.reshape(cell.rows, -1) / np.float32(255), y.astype(np.int64))
        for x, y in ((images[a], labels[a]), (images[b, ::-1], labels[b]))
    ]


def data_of(cell: Cell, seed: int) -> tuple[Side, Side]:
    random = np.random.default_rng([seed, cell.rows, cell.width, cell.classes])
    if cell.real:
        pair = fashion(cell, random)
    else:
        # Along the features' own axes, otdist's bounds would be tighter than on real data.
        axes = np.linalg.qr(random.standard_normal((cell.width, cell.width), np.float32))[0]
        pair = [generated(cell, axes, random) for _ in "ab"]
    weights = random.lognormal(0, 1 if cell.uneven else 0, (2, cell.rows))
    a, b = (Side(x, y, w / w.sum()) for (x, y), w in zip(pair, weights, strict=True))
    return a, b
