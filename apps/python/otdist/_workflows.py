"""Questions that take many runs of a measure. Each takes `measure=` and that measure's options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from otdist import _core
from otdist._datasets import DatasetLike, Operand
from otdist._options import (
    RESOURCES,
    OptionValue,
    Progress,
    Running,
    document,
    options_of,
    settings_of,
)
from otdist._results import Floats, Report, warn_unless_converged

Datasets: TypeAlias = Mapping[str, DatasetLike] | Iterable[DatasetLike]


class Matrix(Report):
    names: list[str]
    pairs: list[dict[str, Any]]

    @cached_property
    def distances(self) -> Floats:
        """With the row's dataset as A. For a measure of transferability these are scores."""
        return np.array(self._fields["distances"])


class Ranking(Report):
    target: str
    ranking: list[dict[str, Any]]
    fit: dict[str, Any]


class Study(Report):
    sizes: list[dict[str, Any]]
    p_value: float


def _operands(datasets: Datasets, kind: str) -> list[Operand]:
    if isinstance(datasets, Mapping):
        return [Operand(data, kind, str(name)) for name, data in datasets.items()]
    if isinstance(datasets, str | bytes | os.PathLike | tuple) or hasattr(datasets, "shape"):
        raise ValueError(f"give the {kind}s as a list, or as a dict by name")
    return [Operand(data, f"{kind} {place}") for place, data in enumerate(datasets)]


def matrix(
    datasets: Datasets,
    *,
    comm: Any = None,
    progress: Progress | None = None,
    **options: OptionValue,
) -> Matrix:
    """Every dataset against every other. `datasets` is a list, or a dict by name."""
    operands = _operands(datasets, "dataset")
    running = Running(comm, progress)
    answer = Matrix(_core.run_workflow("matrix", operands, settings_of(options), running, []))
    warn_unless_converged(answer)
    return answer


def rank(
    target: DatasetLike,
    sources: Datasets,
    *,
    fit: str | os.PathLike[str] | Mapping[str, float] | None = None,
    comm: Any = None,
    progress: Progress | None = None,
    **options: OptionValue,
) -> Ranking:
    """Which of `sources`, a list or a dict by name, is nearest to `target` or transfers best.

    `fit` may also be a dict of accuracies by source.
    """
    operands = [Operand(target, "target"), *_operands(sources, "source")]
    known = [(str(k), float(v)) for k, v in fit.items()] if isinstance(fit, Mapping) else []
    settings = settings_of(options if isinstance(fit, Mapping) else options | {"fit": fit})
    answer = Ranking(_core.run_workflow("rank", operands, settings, Running(comm, progress), known))
    warn_unless_converged(answer)
    return answer


def study(
    a: DatasetLike,
    b: DatasetLike,
    *,
    comm: Any = None,
    progress: Progress | None = None,
    **options: OptionValue,
) -> Study:
    """How the value depends on the number of rows, and whether chance explains it."""
    operands = [Operand(a, "dataset A"), Operand(b, "dataset B")]
    running = Running(comm, progress)
    answer = Study(_core.run_workflow("study", operands, settings_of(options), running, []))
    warn_unless_converged(answer)
    return answer


for _function in (matrix, rank, study):
    document(
        _function, [*options_of(_core.workflow_options(_function.__name__)), *RESOURCES], more=True
    )
