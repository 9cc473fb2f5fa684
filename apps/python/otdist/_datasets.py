"""Every kind of dataset that a call accepts."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from otdist._arrays import Array, Arrays, dense, has_names, is_a, is_plain


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows `x`, whose further axes are flattened, with a label and a weight for each if given.

    `model` names the embedding that made `x`. Datasets that name different ones are not compared.
    """

    x: Any
    y: Any = None
    weights: Any = None
    model: str | None = None


DatasetLike: TypeAlias = Any
"""A path, an array, an `(x, y)` pair, a `Dataset`, a mapping of arrays, a pandas frame, an AnnData,
or a PyTorch Dataset or DataLoader."""


def _of_dataset(dataset: Dataset) -> Arrays:
    parts = {"labels": dataset.y, "weights": dataset.weights}
    arrays = [Array.of(key, values) for key, values in parts.items() if values is not None]
    features = Array.of("features", dataset.x)
    if features.values.dtype.kind not in "biuf":
        problem = features.problem or "holds text or other objects; give numbers alone"
        features = Array("features", np.empty(features.values.shape[:1]), problem=problem)
    return Arrays([features, *arrays], dataset.model or "")


def _of_frame(frame: Any, name: str) -> Arrays:
    keys = [str(key) for key in frame.columns]
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"{name}: {count} columns are named {key!r}; rename or drop them")
    columns = zip(keys, frame.items(), strict=True)
    arrays = [Array.of(key, column, is_column=True) for key, (_, column) in columns]
    return Arrays(arrays, named=has_names(frame.columns))


def _of_anndata(cells: Any) -> Arrays:
    """With the keys of its .h5ad file."""
    cells = cells.to_memory() if cells.isbacked else cells
    matrices = {"X": cells.X} | {f"layers/{key}": cells.layers[key] for key in cells.layers if key}
    arrays = [Array.of(key, values) for key, values in matrices.items() if values is not None]
    if cells.var_names.is_unique and has_names(cells.var_names):
        for array in arrays:
            array.column_names = list(cells.var_names)
    for group in ("obsm", "obs"):
        members = getattr(cells, group)
        arrays += [Array.of(f"{group}/{key}", members[key]) for key in members]
    return Arrays(arrays)


def _of_batches(batches: Iterable[Any], name: str, *, single_rows: bool) -> Arrays:
    parts: dict[str, list[Any]] = {}
    for batch in batches:
        if not isinstance(batch, Mapping):
            members = batch if isinstance(batch, list | tuple) else [batch]
            if len(members) > 2:
                raise ValueError(
                    f"{name} yields {len(members)} things at a time; yield x, (x, y) or a dict"
                )
            batch = dict(zip(("features", "labels"), members, strict=False))
        for key, values in batch.items():
            rows = np.array(dense(values))  # A copy: loaders recycle their memory.
            parts.setdefault(key, []).append(rows[None] if single_rows else rows)
    for key, pieces in parts.items():
        if len(shapes := sorted({piece.shape[1:] for piece in pieces})) > 1:
            raise ValueError(
                f"{name}: {key!r} has rows of shape {shapes[0]} and of {shapes[1]}; "
                "bring them to one size, or embed them"
            )
    return Arrays([Array.of(key, np.concatenate(pieces)) for key, pieces in parts.items()])


def _of_torch(data: Any, name: str) -> Arrays:
    if is_a(data, "torch.utils.data", "DataLoader"):
        return _of_batches(data, name, single_rows=data.batch_sampler is None)
    if type(data).__name__ == "TensorDataset" and len(data.tensors) <= 2:
        return _of_dataset(Dataset(*data.tensors))
    if is_a(data, "torch.utils.data", "IterableDataset"):
        return _of_batches(data, name, single_rows=True)
    return _of_batches((data[row] for row in range(len(data))), name, single_rows=True)


def _is_batch(data: Any) -> bool:
    """A DataLoader gives [x, y] as a list, which is otherwise a list of rows."""
    return isinstance(data, list) and len(data) == 2 and np.ndim(data[0]) > max(np.ndim(data[1]), 1)


def arrays_of(data: DatasetLike, name: str) -> Arrays:
    if is_plain(data):
        return Arrays([Array("features", data)])
    if isinstance(data, Dataset | Arrays):
        return _of_dataset(data) if isinstance(data, Dataset) else data
    if isinstance(data, tuple) or _is_batch(data):
        if len(data) != 2:
            raise ValueError(
                f"{name} is a tuple of {len(data)}; give (x, y), or otdist.Dataset(x, y, weights)"
            )
        return _of_dataset(Dataset(*data))
    if is_a(data, "pandas", "DataFrame"):
        return _of_frame(data, name)
    if is_a(data, "anndata", "AnnData"):
        return _of_anndata(data)
    if is_a(data, "torch.utils.data", "Dataset", "DataLoader"):
        return _of_torch(data, name)
    if isinstance(data, Mapping):
        return Arrays([Array.of(str(key), values) for key, values in data.items()])
    if not hasattr(data, "shape") and not isinstance(data, list):
        raise ValueError(f"{name} is a {type(data).__name__}; give a path, an array or (x, y)")
    return _of_dataset(Dataset(data))


class Operand:
    """A dataset as the C++ side takes it. That side opens it, so all ranks hear if one fails."""

    def __init__(self, data: DatasetLike, fallback: str, name: str | None = None) -> None:
        """A path goes by itself, and anything else by `fallback`, unless there is a `name`."""
        self._data = data
        self.path = os.fsencode(data) if isinstance(data, str | bytes | os.PathLike) else None
        self.name = os.fsencode(name or self.path or fallback)

    def open(self) -> Arrays:
        self._data = arrays = arrays_of(self._data, os.fsdecode(self.name))
        return arrays
