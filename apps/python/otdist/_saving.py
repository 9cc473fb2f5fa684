"""Datasets to HDF5."""

from __future__ import annotations

import os
from pathlib import Path

from otdist import _core
from otdist._datasets import DatasetLike, Operand
from otdist._options import OptionValue, Progress, Running, settings_of


def save(
    dataset: DatasetLike,
    out: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    **options: OptionValue,
) -> Path:
    """Writes any dataset to `out`: a folder of HDF5 shards, or one file if it ends in .h5.

    The options are those of `otdist convert`, such as `shards` and `labels`. Returns `out`.
    """
    operand = Operand(dataset, "the dataset")
    _core.save(operand, os.fsencode(out), settings_of(options), Running(None, progress))
    return Path(out)
