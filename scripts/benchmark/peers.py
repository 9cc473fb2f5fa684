"""For each measure, the ways in which POT, GeomLoss, OTT-JAX and RegOT can compute it."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import geomloss
import jax
import numpy as np
import ot
import peer_solvers
import pykeops
import torch
from cells import Array, Cell, Side
from ott.geometry import costs as ott_costs
from ott.tools import sliced as ott_sliced
from peer_solvers import BACKENDS, Solver, tensors
from problem import DEBIASED, SCORES, Method, Problem, Solve, class_members, moments

ITERATIONS = tuple(sorted({round(2 ** (k / 2)) for k in range(2, 27)}))


torch.set_flush_denormal(True)  # Kernels are full of them, and they slow POT forty times.


def entropic(solver: Solver, problem: Problem) -> Solve:
    epsilon = problem.ours["epsilon"]
    weights = [[problem.sides[k].weights for k in term] for term in problem.terms]
    cross = problem.costs((0, 1)) if problem.cell.measure in SCORES else None
    solves = [
        solver(problem.costs(term) if cross is None else cross, a, b, epsilon)
        for term, (a, b) in zip(problem.terms, weights, strict=True)
    ]

    def dual_value(term: int, effort: int) -> float:
        (a, b), (f, g) = weights[term], solves[term](effort)
        return float(a @ f + b @ g)

    def divergence(effort: int) -> float:
        less = max(2, effort // 8)  # The self terms converge far sooner.
        return dual_value(0, effort) - (dual_value(1, less) + dual_value(2, less)) / 2

    def score(cross: Array, effort: int) -> float:
        (a, b), (f, g) = weights[0], solves[0](effort)
        rows, columns, costs = tensors(f / epsilon + np.log(a), g / epsilon + np.log(b), cross)
        plan = (
            torch.add(columns, costs, alpha=-1 / epsilon).add_(rows[:, None]).clamp_(-60, 60).exp_()
        )
        return problem.score(cross, plan.numpy())

    return divergence if cross is None else partial(score, cross)


def entropic_methods() -> list[Method]:
    def method(peer: str, name: str, solver: Solver) -> Method:
        return Method(peer, name, partial(entropic, solver), ITERATIONS)

    return [
        method("POT", "sinkhorn in float32", partial(peer_solvers.pot_scaling, single=True)),
        method("POT", "sinkhorn in float64", partial(peer_solvers.pot_scaling, single=False)),
        *(
            replace(
                method("OTT-JAX", f"momentum {m}", partial(peer_solvers.ott_matrix, momentum=m)),
                compile=partial(compile_ott, m),
            )
            for m in (1.0, 1.7)
        ),
        *(
            method("RegOT", name, partial(peer_solvers.regot_solver, name=f"sinkhorn_{name}"))
            for name in ("lbfgs_dual", "splr", "ssns", "bcd")
        ),
        method("GeomLoss", "ot.solve", peer_solvers.geomloss_matrix),
        method("POT", "sinkhorn_log", peer_solvers.pot_log),
    ]


def compile_ott(momentum: float, problem: Problem) -> None:
    peer_solvers.ott_compiled(problem.cell.rows, momentum)


def samples_loss(problem: Problem, *, backend: str, blur: float = 1) -> Solve:
    """`blur` is epsilon in thousandths of the scale. GeomLoss divides the cost by p."""
    (x, _, a), (y, _, b) = problem.sides
    inputs, p, scale = tensors(a, x, b, y), problem.cell.p, problem.ours["scale"]

    def solve(effort: int) -> float:
        if problem.cell.measure == "mmd":
            loss = geomloss.SamplesLoss("gaussian", blur=(scale / 2) ** 0.5, backend=backend)
            return 2 * float(loss(*inputs))
        # About `effort` iterations, as epsilon falls by four decades.
        radius, scaling = (1e-3 * blur * scale / p) ** (1 / p), 1e-4 ** (1 / (p * effort))
        loss = geomloss.SamplesLoss(p=p, blur=radius, scaling=scaling, backend=backend)
        return p * float(loss(*inputs))

    return solve


def compile_keops(prepare: Callable[[Problem], Solve], problem: Problem) -> None:
    sys.path.append(pykeops.get_build_folder())  # A new process is given its parent's path.
    a, b = (Side(x[:64], y[:64], np.full(64, 1 / 64)) for x, y, _ in problem.sides)
    prepare(replace(problem, sides=(a, b)))(2)


def geomloss_methods(cell: Cell, blur: float = 1) -> list[Method]:
    backends = ["tensorized", "online", *(["multiscale"] if cell.width <= 3 else [])]
    efforts = (1,) if cell.measure == "mmd" else ITERATIONS
    methods = []
    for backend in backends:
        prepare = partial(samples_loss, backend=backend, blur=blur)
        name = backend if blur == 1 else f"{backend}, small blur"
        warm_up = partial(compile_keops, prepare)
        methods.append(Method("GeomLoss", name, prepare, efforts, warm_up, backend == "multiscale"))
    return methods


def pot_exact(problem: Problem) -> Solve:
    a, b = (side.weights for side in problem.sides)
    costs = problem.costs((0, 1)).astype(np.float64)
    return lambda _: float(ot.emd2(a, b, costs, numItermax=2**40, check_marginals=False))


def pot_gromov(problem: Problem) -> Solve:
    a, b = (side.weights for side in problem.sides)
    within = [problem.costs((k, k), p=2).astype(np.float64) for k in (0, 1)]
    return lambda steps: float(
        ot.gromov.gromov_wasserstein2(
            *within, a, b, symmetric=True, max_iter=steps, numItermaxEmd=2**40
        )
    )


def pot_gaussian(problem: Problem, *, backend: str, dtype: type[np.floating[Any]]) -> Solve:
    def solve(_: int) -> float:
        fitted = []
        for x, _labels, weights in problem.sides:
            mean, covariance = moments(x.astype(dtype, copy=False), weights)
            covariance /= 1 - float(weights @ weights)
            covariance.flat[:: len(mean) + 1] += 100 * np.finfo(dtype).eps  # Else a root is NaN.
            fitted.append([BACKENDS[backend](values) for values in (mean, covariance)])
        means, covariances = zip(*fitted, strict=True)
        return float(ot.gaussian.bures_wasserstein_distance(*means, *covariances)) ** 2

    return solve


def pot_sliced(problem: Problem, *, backend: str) -> Solve:
    """For `sotdd` too, which no peer has: NumPy projects the rows, and POT compares the lines."""
    cell, batch, options = problem.cell, 250, problem.ours["options"]
    weights = [BACKENDS[backend](side.weights.astype(np.float32)) for side in problem.sides]
    averages = [class_members(side).multiply(side.weights).tocsr() for side in problem.sides]
    averages = [(m / m.sum(axis=1)[:, None]).tocsr().astype(np.float32) for m in averages]
    random = np.random.default_rng(0)

    def unit_vectors(width: int) -> Array:
        vectors: Array = random.standard_normal((width, batch), np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=0))

    def with_labels(k: int, t: Array, psi: Array) -> Array:
        term, shift = np.ones_like(t), np.zeros((averages[k].shape[0], batch), np.float32)
        for order in range(1, len(psi)):
            term *= t / order
            shift += psi[order] * (averages[k] @ term)
        return np.asarray(psi[0] * t + shift[problem.sides[k].y])

    def mean_of_batch() -> float:
        theta = unit_vectors(cell.width)
        lines = [side.x @ theta for side in problem.sides]
        if cell.measure == "sotdd":
            psi = unit_vectors(options["moments"] + 1)
            lines = [with_labels(k, t, psi) for k, t in enumerate(lines)]
        return float(ot.wasserstein_1d(*map(BACKENDS[backend], lines), *weights, p=cell.p).mean())

    batches = options["projections"] // batch
    return lambda _: sum(mean_of_batch() for _ in range(batches)) / batches


@cache
def ott_sliced_compiled(cell: Cell, directions: int) -> Any:
    def cost(x: Any, y: Any, *weights: Any) -> Any:
        ground = ott_costs.SqEuclidean() if cell.p == 2 else ott_costs.Euclidean()
        given = weights if cell.uneven else ()
        return ott_sliced.sliced_wasserstein(x, y, *given, cost_fn=ground, n_proj=directions)[0]

    shapes = [(cell.rows, cell.width)] * 2 + [(cell.rows,)] * 2
    return jax.jit(cost).lower(*(jax.ShapeDtypeStruct(s, np.float32) for s in shapes)).compile()


def ott_slices(problem: Problem) -> Solve:
    compiled = ott_sliced_compiled(problem.cell, problem.ours["options"]["projections"])
    (x, _, a), (y, _, b) = problem.sides
    return lambda _: float(compiled(x, y, a.astype(np.float32), b.astype(np.float32)))


def methods_for(cell: Cell) -> list[Method]:
    if cell.measure == "sinkhorn":
        return entropic_methods() + geomloss_methods(cell)
    if cell.measure in DEBIASED + SCORES:
        return entropic_methods()
    if cell.measure == "wasserstein":
        # A divergence at a small epsilon may come close enough to the exact cost.
        blurred = geomloss_methods(cell) + geomloss_methods(cell, blur=0.1)
        return [Method("POT", "emd2", pot_exact), *blurred]
    if cell.measure == "mmd":
        return geomloss_methods(cell)
    if cell.measure == "gromov":
        return [Method("POT", "gromov_wasserstein2", pot_gromov, (1, *ITERATIONS[:14]))]
    if cell.measure == "gaussian":
        # Float32 fails on a singular covariance, and may do once rows outnumber features.
        return [
            Method(
                "POT",
                f"{b} {t.__name__}",
                partial(pot_gaussian, backend=b, dtype=t),
                may_overtake=True,
            )
            for b in BACKENDS
            for t in (np.float32, np.float64)
        ]
    lines = [Method("POT", name, partial(pot_sliced, backend=name)) for name in BACKENDS]
    if cell.measure == "sotdd":
        return lines
    return [Method("OTT-JAX", "sliced_wasserstein", ott_slices, compile=ott_slices), *lines]
