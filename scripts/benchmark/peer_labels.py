"""The label part of the ground cost, from POT's distance between Gaussians."""

import itertools
import time
from functools import lru_cache
from typing import Any

import numpy as np
import ot
from cells import Array
from peer_solvers import BACKENDS
from problem import Problem, moments


def label_costs(
    problem: Problem, backend: str, most_seconds: float
) -> dict[tuple[int, int], Array]:
    """The weighted W^p of each pair of classes, by term. Raises TimeoutError as soon as its pace
    shows that it would take more than `most_seconds`."""
    counts = [side.y.max() + 1 for side in problem.sides]
    if problem.cell.measure == "jdot":
        weight = problem.ours["options"]["label_weight"]
        return {(s, t): weight * (1 - np.eye(counts[s], counts[t])) for s, t in problem.terms}
    width = problem.cell.width
    step = max(2, 1024 // width)  # Classes in a batch, which bounds the memory.
    members = [np.split(np.argsort(y), np.cumsum(np.bincount(y))[:-1]) for _, y, _ in problem.sides]

    @lru_cache(maxsize=128)
    def gaussians(side: int, first: int) -> list[Any]:
        x, _, weights = problem.sides[side]
        batch = members[side][first : first + step]
        fitted = [moments(x[rows].astype(np.float64), weights[rows]) for rows in batch]
        means, covariances = map(np.array, zip(*fitted, strict=True))
        covariances += 1e-11 * np.eye(width)  # Else their roots hold NaN.
        return [BACKENDS[backend](values) for values in (means, covariances)]

    tables = {(s, t): np.zeros((counts[s], counts[t])) for s, t in problem.terms}
    blocks = [
        (s, t, i, j)
        for s, t in problem.terms
        for i, j in itertools.product(range(0, counts[s], step), range(0, counts[t], step))
        if s != t or i <= j
    ]
    paces = []
    for s, t, i, j in blocks:
        (mean, covariance), (other_mean, other_covariance) = gaussians(s, i), gaussians(t, j)
        start = time.perf_counter()
        block = ot.gaussian.bures_wasserstein_distance(
            mean, other_mean, covariance, other_covariance
        )
        tables[s, t][i : i + step, j : j + step] = np.asarray(block) ** problem.cell.p
        paces.append(time.perf_counter() - start)
        if len(paces) > 1 and min(paces) * len(blocks) > most_seconds:
            raise TimeoutError
    return {
        (s, t): np.triu(w, 1) + np.triu(w, 1).T if s == t else w for (s, t), w in tables.items()
    }
