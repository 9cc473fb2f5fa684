"""`solve` and `feature_cost`, against SciPy and a plain Sinkhorn loop."""

import numpy as np
import pytest
from conftest import labelled
from scipy.optimize import linear_sum_assignment, linprog
from scipy.spatial.distance import cdist

import otdist


def exact(cost, a, b):
    n, m = cost.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.kron(np.ones(n), np.eye(m))])
    return linprog(cost.ravel(), A_eq=sums, b_eq=np.r_[a / a.sum(), b / b.sum()]).fun


def entropic(cost, epsilon):
    kernel = np.exp(-cost / epsilon)
    v = np.ones(cost.shape[1])
    for _ in range(3000):
        u = len(v) / (kernel @ v)
        v = len(u) / (u @ kernel)
    return epsilon * (np.log(u).mean() + np.log(v).mean())


def assert_bounds(result, value):
    assert result.converged
    assert result.lower_bound - 1e-9 <= value <= result.upper_bound + 1e-9
    assert result.cost == pytest.approx(value, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_solve_is_exact_for_any_matrix(seed):
    random = np.random.default_rng(seed)
    n, m = random.integers(1, 25, size=2)
    cost = [random.normal(size=(n, m)), random.integers(0, 3, (n, m))][seed % 2]
    a, b = random.integers(0, 4, n), random.random(m)
    a[0] = 1
    result = otdist.solve(cost, a, b)
    assert_bounds(result, exact(cost, a, b))
    plan = result.plan.toarray()
    np.testing.assert_allclose(plan.sum(axis=1), a / a.sum(), atol=1e-9)
    shares = np.nan_to_num(result.cost_shares[0])
    np.testing.assert_allclose(shares, (plan * cost).sum(axis=1), atol=1e-6)


def test_solve_past_the_coarse_levels():
    cost = np.random.default_rng(0).random((700, 700))
    assert_bounds(otdist.solve(cost.T), cost[linear_sum_assignment(cost)].mean())


def test_solve_with_forbidden_pairs():
    random = np.random.default_rng(0)
    cost = np.where(random.random((60, 60)) < 0.5, 1e6, random.random((60, 60)))
    assert_bounds(otdist.solve(cost), cost[linear_sum_assignment(cost)].mean())


@pytest.mark.parametrize("shape", [(20, 30), (300, 40)])
def test_solve_is_entropic_with_an_epsilon(shape):
    cost = np.random.default_rng(0).normal(size=shape)
    assert_bounds(otdist.solve(cost, epsilon=0.2), entropic(cost, 0.2))


def test_solve_with_equal_costs():
    assert otdist.solve(np.full((3, 4), -2.0)).cost == -2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([[0, np.inf]],), {}, "row 0, column 1"),
        (([0, 1],), {}, "2-D"),
        (([[0, 1]], [1], [1]), {}, "2 rows but 1 weights"),
        (([[0, 1]], [1], [1, -1]), {}, "not negative"),
        (([[0, 1]], [0]), {}, "every weight is 0"),
        (([[0, 1]],), {"p": 2}, "does not use"),
        (([[0, 1]],), {"epsilon": 0}, "epsilon"),
    ],
)
def test_solve_refuses(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        otdist.solve(*arguments, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"outer": "exact"}, {"inner": "upper-bound"}, {"inner": "continuous"}, {"p": 1}],
)
def test_the_euclidean_cost_as_a_function_changes_nothing(options):
    a, b = labelled(400, seed=0), labelled(290, seed=1)
    options = options | {"label_weight": 0.5} | ({} if "outer" in options else {"epsilon": 0.1})
    power = options.get("p", 2)
    given = otdist.otdd(a, b, feature_cost=lambda x, y: cdist(x, y) ** power, **options)
    built_in = otdist.otdd(a, b, **options)
    assert given.converged
    assert given.lower_bound <= built_in.upper_bound
    assert built_in.lower_bound <= given.upper_bound


def test_a_cost_that_is_no_distance(a, b):
    def uphill(x, y):
        return 1 + np.maximum(y - x[:, None], 0).sum(axis=2)

    x, y = a[0], b[0]
    own = (entropic(uphill(x, x), 1) + entropic(uphill(y, y), 1)) / 2
    result = otdist.sinkhorn(x, y, feature_cost=uphill, epsilon=1)
    assert_bounds(result, entropic(uphill(x, y), 1) - own)


def test_one_feature_is_not_taken_for_a_line(a, b):
    def around(x, y):
        return 1 - np.cos(3 * (x - y.T))

    x, y = a[0][:, :1], b[0][:, :1]
    result = otdist.wasserstein(x, y, feature_cost=around)
    assert_bounds(result, exact(around(x, y), np.ones(40), np.ones(30)))


def test_rounding_below_zero_is_let_pass(a):
    assert otdist.sinkhorn(a, a, feature_cost=lambda x, y: cdist(x, y) - 1e-12).distance == 0


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (lambda x, y: -cdist(x, y), "not negative"),
        (lambda x, y: cdist(x, y) * np.nan, "NaN"),
        (lambda x, y: cdist(y, x), r"\(40, 30\)"),
        ("cosine", "takes a function"),
    ],
)
def test_bad_costs_are_refused(a, b, cost, message):
    with pytest.raises(ValueError, match=message):
        otdist.otdd(a, b, feature_cost=cost)


def test_a_cost_s_exception_comes_through(a, b):
    with pytest.raises(ZeroDivisionError):
        otdist.otdd(a, b, feature_cost=lambda x, y: 1 / 0)


def test_a_cost_is_never_ignored(a, b):
    with pytest.raises(ValueError, match="does not use a feature cost"):
        otdist.sliced(a, b, feature_cost=cdist)
