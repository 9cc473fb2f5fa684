"""Arrays of any library, in the form that the C++ readers take."""

from __future__ import annotations

import abc
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_a(value: object, module: str, *classes: str) -> bool:
    """`isinstance`, without importing the library: one that is not loaded has no instances."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))


class Rows(abc.ABC):
    """An array whose rows are made only when they are read."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @abc.abstractmethod
    def __getitem__(self, rows: slice) -> NDArray[Any]: ...


class _SparseRows(Rows):
    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix.tocsr()
        self.shape = matrix.shape
        self.dtype = matrix.dtype

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return np.asarray(self._matrix[rows].toarray())


def _is_missing(item: object) -> bool:
    if isinstance(item, float | np.floating):
        return bool(np.isnan(item))
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _text_of(item: object) -> str:
    if isinstance(item, bytes):
        return item.decode()
    return "" if _is_missing(item) else str(item)


def _numbers_if_possible(objects: NDArray[Any]) -> NDArray[Any]:
    items = objects.ravel().tolist()
    if any(isinstance(item, str | bytes) for item in items):
        return objects
    numbers = np.array([np.nan if _is_missing(item) else item for item in items])
    # Such as a column of vectors, whose axes follow its own.
    return numbers.reshape(objects.shape + numbers.shape[1:])


def is_plain(values: object) -> bool:
    """A NumPy array of real numbers: the usual input, which needs no converting."""
    return type(values) is np.ndarray and values.dtype.kind in "fiub"


def dense(values: Any) -> NDArray[Any]:
    """Without a copy where there can be none. Missing numbers become NaN."""
    if is_plain(values):
        return np.asarray(values)
    if is_a(values, "torch", "Tensor"):
        tensor = values.detach().cpu().to_dense()
        # NumPy has no bfloat16 or float8.
        narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return np.asarray((tensor.float() if narrow else tensor).numpy())
    if is_a(values, "scipy.sparse", "sparray", "spmatrix"):
        return np.asarray(values.toarray())
    if is_a(values, "numpy.ma", "MaskedArray") and np.ma.is_masked(values):
        values = np.where(values.mask, None, values.data)
    elif isinstance(values, list | tuple) and values and is_a(values[0], "torch", "Tensor"):
        values = [dense(item) for item in values]
    array = np.asarray(values)
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        return np.asarray(values, dtype=object)  # Or a NaN among words would become a word.
    return _numbers_if_possible(array) if array.dtype == object else array


@dataclass
class Array:
    """One array or column. The C++ side reads it by these names."""

    key: str
    values: NDArray[Any] | Rows
    is_column: bool = False
    untyped: bool = False  # Text that stands for numbers if all of it does.
    column_names: Sequence[str] = ()
    problem: str = ""  # Why it cannot be read. It is refused only if chosen.

    @classmethod
    def of(cls, key: str, values: Any, *, is_column: bool = False) -> Array:
        if is_plain(values) or isinstance(values, Rows):
            return cls(key, values, is_column)
        if is_a(values, "scipy.sparse", "sparray", "spmatrix"):
            return cls(key, _SparseRows(values))
        try:
            array = cls(key, dense(values), is_column)
        except ValueError as error:
            problem = f"is not an array ({error}); give rows of one shape"
            return cls(key, np.empty(len(values)), is_column, problem=problem)
        if array.values.dtype.kind in "cV":
            array.problem = f"has the NumPy type {array.values.dtype}; give real numbers or text"
        if is_a(values, "pandas", "DataFrame") and has_names(values.columns):
            array.column_names = [str(name) for name in values.columns]
        return array

    def copy(self, begin: int, end: int, out: NDArray[Any]) -> None:
        rows = self.values[begin:end]
        np.copyto(out.reshape(rows.shape), rows, casting="unsafe")

    def texts(self, begin: int, end: int) -> list[str]:
        return [_text_of(item) for item in self.values[begin:end].ravel().tolist()]

    def address(self) -> int | None:
        """Where the values are, if C++ can compute on them as they lie."""
        values = self.values
        if not isinstance(values, np.ndarray) or values.dtype not in (np.float32, np.float64):
            return None
        usable = values.flags.c_contiguous and values.flags.aligned
        return int(values.__array_interface__["data"][0]) if usable else None


def has_names(columns: Any) -> bool:
    """pandas and AnnData number the columns that have no names."""
    return any(str(name) != str(place) for place, name in enumerate(columns))


@dataclass
class Arrays:
    """All that a dataset in memory holds, as a file would list it."""

    arrays: list[Array]
    model: str = ""
    named: bool = True  # False for a table whose keys are positions.
