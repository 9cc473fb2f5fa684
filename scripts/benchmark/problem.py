"""A cell as the peers get it, and what none of them has a function for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from cells import Array, Cell, Side
from scipy.sparse import csr_array

# From an effort, such as a number of iterations, to the measure's value.
Solve = Callable[[int], float]

ACCURACY = 1e-3
# What otdist itself promises of an entropy, in nats.
ENTROPY_ACCURACY = 3e-3
DEBIASED = ("otdd", "jdot", "sinkhorn")
SCORES = ("otce", "f-otce", "jc-otce")


@dataclass
class Problem:
    cell: Cell
    sides: tuple[Side, Side]
    ours: dict[str, Any]  # otdist's result, from which the peers take epsilon and the weights.
    label_costs: dict[tuple[int, int], Array] | None = None  # By term.

    @property
    def terms(self) -> list[tuple[int, int]]:
        """The pairs of sides between which transport is solved."""
        return [(0, 1), (0, 0), (1, 1)] if self.cell.measure in DEBIASED else [(0, 1)]

    def miss(self, value: float) -> float:
        """How far `value` is from otdist's, in units of what is allowed."""
        if np.isnan(value):
            return np.inf
        if self.cell.measure in SCORES:
            score = float(self.ours["score"])
            return abs(value - score) / max(ACCURACY * abs(score), ENTROPY_ACCURACY)
        cost = float(self.ours["cost"])
        if self.cell.measure == "gromov":  # A lower local minimum is as good.
            return max(value - cost, 0) / (ACCURACY * cost)
        # Means over as many random directions are equally accurate, but not equal.
        return abs(value - cost) / max(ACCURACY * cost, 6 * self.ours.get("standard_error", 0))

    def costs(self, term: tuple[int, int], p: int | None = None) -> Array:
        """In float32 and in place, which is quicker than the peers' own routines."""
        s, t = (self.sides[k] for k in term)
        costs: Array = (-2 * s.x) @ t.x.T
        costs += np.einsum("ij,ij->i", s.x, s.x)[:, None]
        costs += np.einsum("ij,ij->i", t.x, t.x)
        np.maximum(costs, 0, out=costs)
        if term[0] == term[1]:
            np.fill_diagonal(costs, 0)
        if (p or self.cell.p) == 1:
            np.sqrt(costs, out=costs)
        if self.label_costs is not None:
            costs += self.label_costs[term].astype(np.float32).take(t.y, axis=1)[s.y]
        if self.cell.measure == "jc-otce":
            costs *= 0.5
        return costs

    def score(self, costs: Array, plan: Array) -> float:
        source, target = (class_members(side).astype(plan.dtype) for side in self.sides)
        joint = np.asarray(target @ (source @ plan).T, np.float64).T
        joint = joint / joint.sum() + 1e-300
        entropy = -(joint * np.log(joint / joint.sum(axis=1, keepdims=True))).sum()
        if self.cell.measure != "otce":
            return float(-entropy)
        return float(-(entropy + np.einsum("ij,ij->i", costs, plan).sum(dtype=np.float64)) / 2)


def class_members(side: Side) -> Any:
    """A sparse matrix of classes by rows, with a 1 for each row."""
    return csr_array((np.ones(len(side.y)), (side.y, np.arange(len(side.y)))))


def moments(x: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and the covariance, in the number type of `x`."""
    shares = (weights / weights.sum()).astype(x.dtype)
    mean = shares @ x
    scaled = (x - mean) * np.sqrt(shares)[:, None]
    return mean, scaled.T @ scaled


@dataclass(frozen=True)
class Method:
    """One way in which a peer does the job."""

    peer: str
    name: str
    prepare: Callable[[Problem], Solve]  # Timed once, and added to the time of each effort.
    efforts: tuple[int, ...] = (1,)
    compile: Callable[[Problem], object] | None = None  # Runs first, and is not timed.
    may_overtake: bool = False  # On more rows, so it runs again wherever it stood on fewer.
