"""Times otdist on a cell, through each of its interfaces."""

import json
import subprocess
from pathlib import Path
from typing import Any

import h5py
from cells import LABELLED, Cell, Side
from clock import best_time

import otdist


def through_python(cell: Cell, sides: tuple[Side, Side]) -> tuple[float, dict[str, Any]]:
    measure = getattr(otdist, cell.measure.replace("-", "_"))
    a, b = (
        otdist.Dataset(x, y if cell.measure in LABELLED else None, w if cell.uneven else None)
        for x, y, w in sides
    )
    seconds, result = best_time(lambda: measure(a, b, **cell.options))
    if not result.converged:
        raise RuntimeError(f"otdist did not converge on {cell}")
    return seconds, result.to_dict()


def write_files(cell: Cell, sides: tuple[Side, Side], folder: Path) -> list[str]:
    paths = [folder / "a.h5", folder / "b.h5"]
    for path, side in zip(paths, sides, strict=True):
        with h5py.File(path, "w") as file:
            file["features"], file["labels"] = side.x, side.y
            if cell.uneven:
                file["weights"] = side.weights
    return [str(path) for path in paths]


def through_command(cell: Cell, command: list[str], files: list[str]) -> float:
    """From start to exit, reading included."""
    options = [f"--{name}={value}" for name, value in cell.options.items()]
    words = [*command, cell.measure, *files, *options, "--json", "--quiet"]
    return best_time(lambda: json.loads(subprocess.check_output(words)))[0]
