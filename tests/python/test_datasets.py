from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from conftest import printed

import otdist


def same(first, second, **options):
    result = otdist.otdd(first, second, outer="exact", **options)
    assert result.datasets[0]["classes"] == result.datasets[1]["classes"] == 3
    return result.distance == 0


@pytest.fixture
def whole(a):
    """Values that every number type holds."""
    return np.abs(a[0] * 10).round(), a[1]


def unaligned(x):
    return np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)


FORMS = {
    **{kind: lambda x, k=kind: x.astype(k) for kind in ("f2", "f4", ">f8", "g", "u1", "i8", "O")},
    "columns first": np.asfortranarray,
    "strided": lambda x: np.repeat(x[::-1], 2, axis=1)[::-1, ::2],
    "unaligned": unaligned,
    "more axes": lambda x: x[:, None, :],
    "lists": np.ndarray.tolist,
    "sparse": scipy.sparse.csc_matrix,
    "frame": pd.DataFrame,
    "column of vectors": lambda x: pd.Series(list(x)),
}


@pytest.mark.parametrize("form", FORMS)
def test_features_in_any_form(whole, form):
    assert same((FORMS[form](whole[0]), whole[1]), whole)


@pytest.mark.parametrize(
    "form",
    [
        lambda y: y.astype(float),
        lambda y: y[:, None],
        lambda y: np.eye(3)[y],
        lambda y: np.array(["é", "b", "c"])[y],
        lambda y: np.array([b"a", b"b", b"c"])[y],
        lambda y: y.astype(np.uint64) + np.uint64(2**64 - 3),
        lambda y: y + 2**62,
        lambda y: [f"class {k}" for k in y],
        lambda y: pd.Categorical(y),
        lambda y: pd.Series(y, dtype="Int64"),
    ],
)
def test_labels_in_any_form(a, form):
    assert same((a[0], form(a[1])), a)


def test_the_caller_s_rows_are_left_alone(a, b):
    before = a[0].copy()
    otdist.otdd(a, b, preprocess="standardize")
    np.testing.assert_array_equal(a[0], before)


def test_many_rows_cross_in_several_stretches():
    x = np.random.default_rng(0).integers(0, 255, (3000, 800), np.uint8)
    assert otdist.sliced(pd.DataFrame(x), x.astype(np.float32), projections=2).distance < 1e-3
    assert otdist.sliced(x, x.astype(np.float32), projections=2).distance < 1e-3


def test_weights_count_as_repeats(a):
    counts = np.arange(40) % 4
    assert same(otdist.Dataset(*a, counts), tuple(np.repeat(v, counts, axis=0) for v in a))


def test_a_frame_is_read_as_its_csv_file(tmp_path, a):
    frame = pd.DataFrame(a[0], columns=list("pqrst")).assign(kind=np.array(list("uvw"))[a[1]])
    frame.to_csv(tmp_path / "a.csv")
    assert same(frame[frame.columns[::-1]], tmp_path / "a.csv")
    assert same((frame[list("tsrqp")], frame["kind"]), frame)
    assert same(frame.assign(id=range(40)), a, ignore_columns=["id"])
    assert not otdist.matrix([frame.assign(id=range(40)), a], ignore_columns=["id"]).distances.any()
    with pytest.raises(ValueError, match="check its spelling"):
        otdist.otdd(frame, a, ignore_columns=["id"])
    with pytest.raises(ValueError, match="'id' only counts the rows"):
        otdist.otdd(frame.assign(id=range(40)), a)


def test_anndata_is_read_as_its_file(tmp_path, whole):
    import anndata

    x, y = whole
    obs = pd.DataFrame({"kind": pd.Categorical(y), "depth": x[:, 0]}, index=map(str, range(40)))
    cells = anndata.AnnData(scipy.sparse.csr_matrix(x), obs, obsm={"X_pca": x[:, :2]})
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert same(cells, tmp_path / "cells.h5ad", labels="obs/kind")
    assert same(cells, (x[:, :2], y), labels_a="obs/kind", features_a="obsm/X_pca")


def test_a_mapping_is_read_as_a_file(a):
    assert same({"X": a[0], "target": a[1], "note": "anything"}, a)
    assert same(list(a), a)


def with_entry(values, row, entry):
    changed = values.tolist()
    changed[row] = entry
    return changed


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x, y: (with_entry(x, 7, [np.nan] * 5), y), "dataset A, row 7: feature 0 is NaN"),
        (lambda x, y: (np.ma.masked_equal(x, x[2, 1]), y), "row 2: feature 1 is NaN"),
        (lambda x, y: (with_entry(x, 7, [1.0]), y), "rows of one shape"),
        (lambda x, y: (x * 1j, y), "complex128"),
        (lambda x, y: (x.astype(str), y), "holds text"),
        (lambda x, y: (x[:, :4], y), "4 features per row"),
        (lambda x, y: (x[:0], y[:0]), "no rows"),
        (lambda x, y: (x, y[1:]), "39 labels"),
        (lambda x, y: (x, y + 0.5), "continuous"),
        (lambda x, y: (x, with_entry(y, 3, None)), "row 3"),
        (lambda x, y: (x, with_entry(y.astype(str), 3, np.nan)), "row 3.*missing"),
        (lambda x, y: (x, np.ones((40, 2))), "one-hot"),
        (lambda x, y: otdist.Dataset(x, y, -(x[:, 0] ** 2)), "weight"),
        (lambda x, y: (x, y, y), "tuple of 3"),
        (lambda x, y: x, "no labels"),
        (lambda x, y: None, "NoneType"),
        (lambda x, y: pd.DataFrame(x, columns=list("aabcy")), "2 columns are named 'a'"),
    ],
)
def test_bad_data_is_refused(a, b, spoil, message):
    with pytest.raises(ValueError, match=message):
        otdist.otdd(spoil(*a), b)


@pytest.mark.usefixtures("files")
def test_save_writes_shards_that_the_command_reads(a):
    dataset = otdist.Dataset(a[0], np.array(list("uvw"))[a[1]], np.arange(1, 41), model="mine")
    assert otdist.save(dataset, "shards", shards=3) == Path("shards")
    assert printed("info", "shards").items() >= {"shards": 3, "rows": 40, "model": "mine"}.items()
    assert same(dataset, "shards")
    with h5py.File(otdist.save(a, "one.h5")) as file:
        np.testing.assert_array_equal(file["features"], a[0])


@pytest.mark.usefixtures("files")
def test_save_leaves_nothing_of_bad_data(a):
    a[0][39, 0] = np.inf
    with pytest.raises(ValueError, match="row 39"):
        otdist.save(a, "shards", shards=2)
    assert sorted(path.name for path in Path().iterdir()) == ["a.h5", "b.h5"]


@pytest.mark.usefixtures("files")
def test_two_models_are_compared_by_gromov_alone(a, b):
    otdist.save(otdist.Dataset(*a, model="one"), "one.h5")
    other = otdist.Dataset(*b, model="other")
    in_a_matrix = lambda *datasets: otdist.matrix(list(datasets))  # noqa: E731
    for compare in (otdist.otdd, otdist.sliced, otdist.fid, otdist.mmd, otdist.study, in_a_matrix):
        with pytest.raises(ValueError, match=r"embedded by 'one' and dataset . by 'other'"):
            compare("one.h5", other)
    assert otdist.gromov("one.h5", other).distance > 0
    assert otdist.otdd("one.h5", otdist.Dataset(*b, model="one")).distance > 0
