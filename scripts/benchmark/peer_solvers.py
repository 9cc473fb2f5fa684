"""The peers' entropic solvers on a stored cost matrix.

Each takes the matrix, the weights and epsilon, and returns a function from
an effort to the potentials f and g of the plan a b exp((f + g - C) / epsilon).
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import geomloss.ot
import jax
import numpy as np
import ot
import regot
import torch
from cells import Array
from ott.geometry import epsilon_scheduler, geometry
from ott.problems.linear import linear_problem
from ott.solvers.linear import acceleration, sinkhorn

Potentials = Callable[[int], tuple[Array, Array]]
Solver = Callable[[Array, Array, Array, float], Potentials]

BACKENDS: dict[str, Callable[[Array], Any]] = {"NumPy": np.asarray, "PyTorch": torch.from_numpy}


def tensors(*arrays: Array) -> list[Any]:
    return [torch.from_numpy(array).float() for array in arrays]


def pot_scaling(costs: Array, a: Array, b: Array, epsilon: float, *, single: bool) -> Potentials:
    # Without its rows' and columns' minima, the kernel underflows far less.
    f = costs.min(axis=1)
    reduced = costs - f[:, None]
    g = reduced.min(axis=0)
    reduced -= g

    def potentials(iterations: int) -> tuple[Array, Array]:
        inputs = tensors(a, b, reduced) if single else [a, b, reduced.astype(np.float64)]
        log = ot.sinkhorn(*inputs, epsilon, numItermax=iterations, stopThr=0, log=True)[1]
        u, v = (np.asarray(log[name], np.float64) for name in "uv")
        return f + epsilon * np.log(u / a), g + epsilon * np.log(v / b)

    return potentials


def pot_log(costs: Array, a: Array, b: Array, epsilon: float) -> Potentials:
    inputs = tensors(a, b, costs)

    def potentials(iterations: int) -> tuple[Array, Array]:
        log = ot.bregman.sinkhorn_log(*inputs, epsilon, iterations, stopThr=0, log=True)[1]
        u, v = log["log_u"].numpy(), log["log_v"].numpy()
        return epsilon * (u - np.log(a)), epsilon * (v - np.log(b))

    return potentials


def geomloss_matrix(costs: Array, a: Array, b: Array, epsilon: float) -> Potentials:
    matrix, left, right = tensors(costs, a, b)

    def potentials(iterations: int) -> tuple[Array, Array]:
        result = geomloss.ot.solve(matrix, reg=epsilon, a=left, b=right, max_iter=iterations)
        return result.potential_a.numpy(), result.potential_b.numpy()

    return potentials


def regot_solver(costs: Array, a: Array, b: Array, epsilon: float, *, name: str) -> Potentials:
    def potentials(iterations: int) -> tuple[Array, Array]:
        matrix = costs.astype(np.float64).T  # It wants columns first, so it solves the transpose.
        result = getattr(regot, name)(matrix, b, a, epsilon, tol=1e-7, max_iter=iterations)
        g, f = np.split(np.append(result.dual, 0), [len(b)])  # It holds the last at 0.
        return f - epsilon * np.log(a * result.plan.sum()), g - epsilon * np.log(b)

    return potentials


@cache
def ott_compiled(rows: int, momentum: float) -> Any:
    def solve(costs: Any, a: Any, b: Any, epsilon: Any, threshold: Any) -> Any:
        schedule = epsilon_scheduler.Epsilon(epsilon, init=64.0, decay=0.4)
        problem = linear_problem.LinearProblem(geometry.Geometry(costs, epsilon=schedule), a, b)
        solver = sinkhorn.Sinkhorn(
            threshold=threshold,
            inner_iterations=6,
            max_iterations=60_000,
            momentum=acceleration.Momentum(value=momentum),
        )
        output = solver(problem)
        if momentum == 1:
            return output.f, output.g
        # The dual value needs one exact marginal, which momentum overshoots.
        f = problem.geom.update_potential(output.f, output.g, jax.numpy.log(a), axis=1)
        return f, output.g

    shapes = [(rows, rows), (rows,), (rows,), (), ()]
    return jax.jit(solve).lower(*(jax.ShapeDtypeStruct(s, np.float32) for s in shapes)).compile()


def ott_matrix(costs: Array, a: Array, b: Array, epsilon: float, *, momentum: float) -> Potentials:
    solve = ott_compiled(len(a), momentum)
    inputs = [jax.device_put(np.asarray(array, np.float32)) for array in (costs, a, b, epsilon)]

    def potentials(effort: int) -> tuple[Array, Array]:
        # A number of iterations would be compiled in, so effort sets the marginal error instead.
        f, g = map(np.asarray, solve(*inputs, np.float32(2 / effort)))
        return f - epsilon * np.log(a), g - epsilon * np.log(b)

    return potentials
