"""What --out writes, read back as a user would."""

import json

import h5py
import numpy as np
import pytest
from conftest import file_size_limit


def check_plan(otdist, result, names=("a.h5", "b.h5")):
    """Recomputes from the inputs all that r.h5 says. Returns its arrays and attributes."""
    out, attributes = otdist.read("r.h5")
    assert attributes["format_version"] == 1
    assert json.loads(attributes["json"]) == result
    a, b = (otdist.read(name)[0] for name in names)
    rows, columns, mass = out["plan/row"], out["plan/column"], out["plan/mass"]
    pairs = tuple(
        np.searchsorted(out[f"{side}/classes"].astype(int), data["labels"][index])
        for side, data, index in (("a", a, rows), ("b", b, columns))
    )
    features = mass * ((a["features"][rows] - b["features"][columns]) ** 2).sum(1)
    labels = mass * out["label_distances"][pairs] ** 2
    assert np.nansum(mass[np.isnan(labels)]) < 1e-6
    costs = features + np.nan_to_num(labels)
    assert costs.sum() == pytest.approx(result["linear_cost"], rel=1e-4)
    assert features.sum() == pytest.approx(result["feature_cost"], abs=2e-3 * costs.sum())

    noise = 0.05 if attributes["plan"] == "sample" else 1e-3
    for side, data, index, summary in zip(
        "ab", (a, b), (rows, columns), result["datasets"], strict=True
    ):
        used = ~np.isnan(out[f"{side}/potential"])
        assert (len(used), used.sum()) == (len(data["labels"]), summary["rows"])
        weights = data.get("weights", 1) * used
        weights = weights / weights.sum()
        assert np.abs(np.bincount(index, mass, len(used)) - weights).sum() < 1e-4
        assert abs(weights[used] @ out[f"{side}/potential"][used]) < 1e-9
        shares = out[f"{side}/cost_share"]
        assert (np.isnan(shares) == ~used).all()
        assert np.nansum(shares) == pytest.approx(result["linear_cost"])
        misplaced = np.nansum(np.abs(shares - np.bincount(index, costs, len(used))))
        assert misplaced < noise * costs.sum()
    table = np.zeros_like(out["label_mass"])
    np.add.at(table, pairs, mass)
    assert np.abs(table - out["label_mass"]).sum() < noise / 5
    return out, attributes


@pytest.mark.parametrize("ranks", [0, 3])
@pytest.mark.parametrize("outer", ["sinkhorn", "exact"])
def test_the_plan_is_in_the_inputs_own_row_numbers(otdist, ranks, outer):
    random = np.random.default_rng(1)
    weights = random.uniform(size=70) * (np.arange(70) != 5)
    labels = random.choice([2, 7, 10, 11], 70)
    otdist.write("b.h5", features=random.normal(size=(70, 5)), labels=labels, weights=weights)
    options = ["--classes-b", "2,10,11", "--max-samples-a", "25", "--outer", outer]
    result = otdist.result("otdd", "a.h5", "b.h5", *options, "--out=r.h5", "--plan", ranks=ranks)
    out, attributes = check_plan(otdist, result)
    assert attributes["plan"] == "whole"
    assert list(out["b/classes"]) == ["2", "10", "11"]
    assert (np.isnan(out["b/potential"]) == ((labels == 7) | (weights == 0))).all()


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_dense_plan_is_sampled(otdist, ranks):
    random = np.random.default_rng(2)
    for name, rows in (("a.h5", 2000), ("b.h5", 2400)):
        otdist.write(name, features=random.normal(size=(rows, 2)), labels=np.arange(rows) % 4)
    options = ["--epsilon", "5", "--no-debias", "--out", "r.h5", "--plan"]
    out, attributes = check_plan(
        otdist, otdist.result("otdd", "a.h5", "b.h5", *options, ranks=ranks)
    )
    assert attributes["plan"] == "sample"
    assert len(out["plan/mass"]) < 2000 * 2400 / 2


def test_distant_class_pairs_are_solved_on_request(otdist):
    labels = np.arange(60) % 3
    features = np.random.default_rng(3).normal(size=(60, 2)) + 50 * labels[:, None]
    names = np.array(["<b>", "é", "=1+1"], dtype=h5py.string_dtype())[labels]
    otdist.write("a.h5", features=features, labels=names)
    otdist.write("b.h5", features=features + np.array([3, 4]), labels=names)
    otdist.result("otdd", "a.h5", "b.h5", "--out", "r.h5")
    out, _ = otdist.read("r.h5")
    assert list(out["a/classes"]) == ["<b>", "=1+1", "é"]
    assert (np.isnan(out["label_distances"]) == ~np.eye(3, dtype=bool)).all()
    assert "plan/mass" not in out

    otdist.result("otdd", "a.h5", "b.h5", "--out", "r.h5", "--all-label-pairs", ranks=2)
    distances = otdist.read("r.h5")[0]["label_distances"]
    assert np.diag(distances) == pytest.approx(5, rel=1e-4)
    assert distances[0, 1] == pytest.approx(np.hypot(103, 104), rel=0.01)


def test_other_measures_write_what_they_have(otdist):
    result = otdist.result("mmd", "a.h5", "b.h5", "--out", "r.h5")
    out, attributes = otdist.read("r.h5")
    assert (out, json.loads(attributes["json"])) == ({}, result)
    otdist.result("sinkhorn", "a.h5", "b.h5", "--out", "r.h5")
    assert sorted(otdist.read("r.h5")[0]) == [
        f"{side}/{key}" for side in "ab" for key in ("cost_share", "potential")
    ]
    assert "--plan" in otdist.error("mmd", "a.h5", "b.h5", "--out", "r.h5", "--plan")
    assert "--out" in otdist.error("otdd", "a.h5", "b.h5", "--plan")


def test_a_bad_destination_is_refused_before_the_rows_are_read(otdist):
    otdist.write("b.h5", features=np.full((30, 5), np.nan), labels=np.arange(30) % 3)
    (otdist.folder / "link.h5").symlink_to("a.h5")
    before = (otdist.folder / "a.h5").read_bytes()
    assert "cannot be written" in otdist.error("otdd", "a.h5", "b.h5", "--out", "no/r.h5", ranks=2)
    assert "is the input" in otdist.error("otdd", "a.h5", "b.h5", "--out", "link.h5")
    assert "is the input" in otdist.error("otdd", "a.h5", "b.h5", "--out", "./b.h5")
    assert (otdist.folder / "a.h5").read_bytes() == before
    assert sorted(path.name for path in otdist.folder.iterdir()) == ["a.h5", "b.h5", "link.h5"]


def test_a_failed_write_leaves_the_earlier_file(otdist):
    (otdist.folder / "r.h5").write_text("earlier")
    words = ["otdd", "a.h5", "b.h5", "--out", "r.h5", "--plan"]
    assert "r.h5" in otdist.error(*words, status=1, preexec_fn=file_size_limit(6000))
    assert (otdist.folder / "r.h5").read_text() == "earlier"
    assert sorted(path.name for path in otdist.folder.iterdir()) == ["a.h5", "b.h5", "r.h5"]
