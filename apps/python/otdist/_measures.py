"""One function for each measure in the C++ catalog."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from otdist import _core
from otdist._arrays import dense
from otdist._datasets import DatasetLike, Operand
from otdist._options import (
    MEASURES,
    RESOURCES,
    OptionValue,
    Progress,
    Running,
    document,
    options_of,
    settings_of,
)
from otdist._results import Details, Outcome, Result, warn_unless_converged

FeatureCost: TypeAlias = Callable[[NDArray[np.float64], NDArray[np.float64]], ArrayLike]


class Measure(Protocol):
    def __call__(
        self,
        a: DatasetLike,
        b: DatasetLike,
        *,
        feature_cost: FeatureCost | None = None,
        details: bool | None = None,
        all_label_pairs: bool = False,
        comm: Any = None,
        progress: Progress | None = None,
        **options: OptionValue,
    ) -> Result: ...


def _same_problem(first: Result, second: Result) -> bool:
    def figures(result: Result) -> list[float]:
        return [d[key] for d in result.datasets for key in ("rows", "classes", "variance")]

    slack = 2 * first.options["tolerance"] * first.scale + 1e-9 * abs(first.cross_term)
    return abs(first.cross_term - second.cross_term) <= slack and all(
        map(math.isclose, figures(first), figures(second))
    )


def _result_of(run: Callable[[bool], Outcome], details: bool | None) -> Result:
    """Details take further passes over the costs, so by default they wait until they are read."""

    def run_again(first: Result) -> Details:
        _, _, found = outcome = run(True)
        if found is None or not _same_problem(first, Result(outcome, None)):
            raise ValueError("the data changed since the call; call again with details=True")
        return found

    return Result(run(bool(details)), run_again if details is None else None)


def _checked(feature_cost: FeatureCost) -> FeatureCost:
    if not callable(feature_cost):
        raise ValueError("feature_cost takes a function of two blocks of rows")

    def costs_of(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
        shape = len(a), len(b)
        costs = _reals(feature_cost(a, b), "what feature_cost gave", axes=2)
        if costs.shape != shape:
            raise ValueError(f"feature_cost gave shape {costs.shape}; return one of {shape}")
        return costs

    return costs_of


def measure(name: str) -> Measure:
    summary, declared = MEASURES[name]
    has_plan = _core.has_plan(name)

    def function(
        a: DatasetLike,
        b: DatasetLike,
        *,
        feature_cost: FeatureCost | None = None,
        details: bool | None = None,
        all_label_pairs: bool = False,
        comm: Any = None,
        progress: Progress | None = None,
        **options: OptionValue,
    ) -> Result:
        operands = Operand(a, "dataset A"), Operand(b, "dataset B")
        settings = settings_of(options)
        running = Running(comm, progress)
        cost = None if feature_cost is None else _checked(feature_cost)
        if all_label_pairs:
            details = True
        elif details is None and (comm is not None or not has_plan):
            details = False  # Reading an attribute must not be collective.

        def run(detailed: bool) -> Outcome:
            return _core.compare(
                name, *operands, settings, running, cost, detailed, bool(all_label_pairs)
            )

        result = _result_of(run, details)
        warn_unless_converged(result)
        return result

    function.__name__ = function.__qualname__ = name.replace("-", "_")
    function.__module__ = "otdist"
    function.__doc__ = f"{summary}."
    document(function, [*declared, *RESOURCES])
    return function


def solve(
    cost: ArrayLike,
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    *,
    details: bool | None = None,
    progress: Progress | None = None,
    **options: OptionValue,
) -> Result:
    """Transport between the histograms `a` and `b` under the matrix `cost`.

    It is exact, or entropic if `epsilon` is given. Each histogram is uniform by default, and is
    scaled to sum to 1.
    """
    matrix = _reals(cost, "cost", axes=2)
    weights = [None if h is None else _reals(h, name, axes=1) for name, h in (("a", a), ("b", b))]
    settings = settings_of(options)
    running = Running(None, progress)
    result = _result_of(
        lambda detailed: _core.solve(matrix, weights[0], weights[1], settings, running, detailed),
        details,
    )
    warn_unless_converged(result)
    return result


def _reals(values: ArrayLike, name: str, axes: int) -> NDArray[np.float64]:
    array = dense(values)
    if array.ndim != axes or array.size == 0 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} is {array.dtype} of shape {array.shape}; give a {axes}-D array of real numbers"
        )
    return np.require(array, np.float64, ["C", "A"])


document(solve, [*options_of(_core.solve_options()), *RESOURCES])
