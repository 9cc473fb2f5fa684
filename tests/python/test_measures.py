import inspect
import pickle
import re
import weakref
from pathlib import Path

import numpy as np
import pytest
from conftest import command, labelled, printed

import otdist
from otdist._options import MEASURES


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.usefixtures("files")
def test_every_measure_gives_what_the_command_prints(name, a, b):
    result = getattr(otdist, name.replace("-", "_"))(a, b)
    expected = printed(name, "a.h5", "b.h5")
    assert result.to_dict().keys() == expected.keys()
    numbers = {key: value for key, value in expected.items() if isinstance(value, float)}
    assert numbers.keys() <= otdist.Result.__annotations__.keys()
    assert {key: getattr(result, key) for key in numbers} == pytest.approx(numbers, rel=2e-3)


@pytest.mark.usefixtures("files")
def test_keywords_are_the_options(a):
    result = otdist.otdd(
        a, "b.h5", inner="means", debias=False, classes_a=np.array([0, 2]), p=np.float32(1.5)
    )
    words = ["--inner", "means", "--no-debias", "--classes-a", "0,2", "--p", "1.5"]
    assert result.cost == pytest.approx(printed("otdd", "a.h5", "b.h5", *words)["cost"], rel=1e-3)
    assert result.cost == pytest.approx(result.cross_term)
    assert otdist.otdd(a, a, debias=True, epsilon=None).distance == 0


def test_a_class_name_may_hold_a_comma(a):
    named = a[0], np.array(["red, dark", "red", "dark"])[a[1]]
    assert otdist.otdd(named, named, classes=["red, dark"]).datasets[0]["rows"] == 14


def test_help_shows_the_catalog():
    parameters = inspect.signature(otdist.otdd).parameters
    assert parameters["inner"].default == "gaussian"
    assert parameters["debias"].default is True
    assert {"labels_a", "threads", "comm"} <= parameters.keys()
    assert "upper-bound" in otdist.otdd.__doc__


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"p": 0.5}, ["--p", "0.5"]),
        ({"inner": "best"}, ["--inner", "best"]),
        ({"projections": 3}, ["--projections", "3"]),
        ({"inner_p": 1}, ["--inner-p", "1"]),
        ({"threads": 0}, ["--threads", "0"]),
        ({"classes": 7}, ["--classes", "7"]),
        ({"labels": "absent"}, ["--labels", "absent"]),
    ],
)
@pytest.mark.usefixtures("files")
def test_refusals_are_the_command_lines(options, words):
    line = command("otdd", "a.h5", "b.h5", *words).stderr.removeprefix("otdist: error: ").strip()
    with pytest.raises(ValueError, match=f"^{re.escape(line)}$"):
        otdist.otdd("a.h5", "b.h5", **options)


def test_a_job_past_the_memory_is_refused(a, b):
    with pytest.raises(ValueError, match="needs about"):
        otdist.otdd(a, b, memory="1K")


def test_falling_short_of_the_tolerance_warns(a, b):
    with pytest.warns(otdist.ConvergenceWarning):
        assert not otdist.sinkhorn(a, b, max_iterations=1).converged


@pytest.mark.parametrize("details", [None, True])
def test_details_describe_the_plan(a, b, details):
    weights = np.arange(40.0)
    result = otdist.otdd(otdist.Dataset(*a, weights), b, outer="exact", details=details)
    plan = result.plan.toarray()
    np.testing.assert_allclose(plan.sum(axis=1), weights / weights.sum(), atol=1e-9)
    np.testing.assert_allclose(plan.sum(axis=0), 1 / 30)
    features = ((a[0][:, None] - b[0]) ** 2).sum(axis=2)
    labels = np.nan_to_num(result.label_distances)[a[1]][:, b[1]] ** 2
    assert (plan * (features + labels)).sum() == pytest.approx(result.cost, rel=1e-5)
    by_class = np.eye(3)[a[1]].T @ plan @ np.eye(3)[b[1]]
    np.testing.assert_allclose(result.label_mass, by_class, atol=1e-9)
    assert result.classes == (["0", "1", "2"], ["0", "1", "2"])
    assert np.isnan(result.potentials[0]).tolist() == [True] + [False] * 39
    assert result.cost_shares[1].sum() == pytest.approx(result.cost)


def test_all_label_pairs_fills_the_table(a, b):
    table = otdist.otdd(a, b, inner="means", all_label_pairs=True).label_distances
    means_a, means_b = ([x[y == k].mean(axis=0) for k in range(3)] for x, y in (a, b))
    expected = [[np.linalg.norm(p - q) for q in means_b] for p in means_a]
    np.testing.assert_allclose(table, expected, rtol=1e-5)


def test_late_details_of_changed_data_are_refused(a, b):
    result = otdist.otdd(a, b)
    a[0][:] += 1
    with pytest.raises(ValueError, match="changed"):
        _ = result.plan


@pytest.mark.parametrize("details", [False, True])
def test_settled_details_let_go_of_the_data(b, details):
    x, y = labelled(20, seed=2)
    result = otdist.otdd((x, y), b, details=details)
    kept = weakref.ref(x)
    del x
    assert kept() is None
    assert result.distance > 0


def test_what_a_measure_lacks_is_an_error(a, b):
    result = otdist.fid(a, b)
    assert not hasattr(result, "score")
    with pytest.raises(ValueError, match="no plan"):
        _ = result.plan


def test_results_pickle(a, b):
    result = otdist.otdd(a, b)
    copy = pickle.loads(pickle.dumps(result))  # Before anything has asked for the whole report.
    assert copy.to_dict() == result.to_dict()
    assert copy.distance == result.distance == result.to_dict()["distance"]
    assert repr(result).startswith("Result(measure='otdd', converged=True, distance=")


@pytest.mark.usefixtures("files")
def test_matrix_holds_the_separate_runs(a, b):
    answer = otdist.matrix({"one": a, "two": "b.h5"}, measure="wasserstein", p=1, csv="m.csv")
    distance = otdist.wasserstein(a, b, p=1).distance
    np.testing.assert_allclose(answer.distances, [[0, distance], [distance, 0]], rtol=1e-5)
    assert answer.names == ["one", "two"]
    assert "one" in Path("m.csv").read_text()


def test_rank_reads_sources_as_a_and_the_target_as_b(a, b):
    def among_others(key, data):
        return {"x": data[0], key: data[1], "label": data[1] * 0}

    sources = {"far": among_others("p", labelled(30, seed=3)), "near": among_others("p", b)}
    answer = otdist.rank(among_others("q", a), sources, labels_a="p", labels_b="q")
    assert [entry["source"] for entry in answer.ranking] == ["near", "far"]
    assert answer.ranking[0]["distance"] == pytest.approx(otdist.otdd(b, a).distance, rel=1e-3)


def test_rank_fits_accuracies(a):
    sources = [labelled(30, seed) for seed in range(4)]
    known = {f"source {k}": 0.9 - 0.1 * k for k in range(4)}
    assert otdist.rank(a, sources, measure="otce", fit=known).fit["r_squared"] > 0.9
    with pytest.raises(ValueError, match="otce"):
        otdist.rank(a, sources, fit=known)


@pytest.mark.usefixtures("files")
def test_study_is_the_command_s(a, b):
    answer = otdist.study(a, b, measure="mmd", sizes=[5, 10], repeats=2, permutations=9)
    words = ["--measure", "mmd", "--sizes", "5,10", "--repeats", "2", "--permutations", "9"]
    expected = printed("study", "a.h5", "b.h5", *words)
    assert answer.p_value == expected["p_value"]
    assert answer.sizes[1]["values"] == pytest.approx(expected["sizes"][1]["values"], rel=1e-3)


def test_gromov_needs_no_matrix_of_the_width_squared_for_few_rows():
    rows = np.random.default_rng(0).normal(size=(10, 200_000))
    assert otdist.gromov(rows, rows[::-1], memory="1G").cost == 0
