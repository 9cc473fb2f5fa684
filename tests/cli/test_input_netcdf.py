"""netCDF-4: HDF5 whose attributes say how to read it. The files are laid out as its library's."""

import h5py
import numpy as np
import pytest
from stored import X, Y, assert_reads, assert_refuses, converted

DEFAULT_FILL = 9.969209968386869e36
BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.        24"


def write(otdist, values, name="d.nc", fillvalue=None, **attributes):
    """A variable `depth` over the dimensions `sample` and `x`, of which `x` has coordinates."""
    (otdist.folder / name).parent.mkdir(exist_ok=True)
    with h5py.File(otdist.folder / name, "w") as file:
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        file.create_dataset("sample", (24,), "f4").make_scale(BARE_DIMENSION)
        file.create_dataset("x", data=np.arange(6.0)).make_scale("x")
        depth = file.create_dataset("depth", data=values, compression="gzip", fillvalue=fillvalue)
        depth.attrs.update(attributes)
        file["kind"] = Y


def test_dimensions_are_neither_features_nor_labels(otdist):
    write(otdist, X, "s/0.nc", _FillValue=np.nan)
    (otdist.folder / "s/notes.csv").write_text("a,b\n1,2\n")
    assert_reads(otdist, "s")


def test_weights_and_labels_may_be_scales(otdist):
    with h5py.File(otdist.folder / "d.h5", "w") as file:
        file.update(features=X, labels=Y, weights=Y + 1.0)
        file["labels"].make_scale()
        file["weights"].make_scale()
    assert sorted(converted(otdist, "d.h5")) == ["features", "labels", "weights"]


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_packed_values_are_scaled_and_then_shifted(otdist, real):
    packing = {"scale_factor": real([0.125]), "add_offset": real([-100])}
    write(otdist, (8 * X + 800).astype(">i2"), _FillValue=np.int16(-1), **packing)
    assert_reads(otdist, "d.nc")
    assert converted(otdist, "d.nc")["features"].dtype == real
    otdist.write("clean.h5", features=X)
    assert otdist.result("gaussian", "d.nc", "clean.h5", ranks=3)["cost"] == 0


def test_bytes_may_be_declared_unsigned(otdist):
    pixels = (8 * X + 150).astype("u1")
    write(otdist, pixels.view("i1"), _Unsigned="true", valid_range=np.int8([0, -6]))
    assert_reads(otdist, "d.nc", features=pixels)


@pytest.mark.parametrize(
    ("dtype", "gap", "marks", "cause"),
    [
        ("i2", -999, {"_FillValue": np.int16(-999), "scale_factor": 0.125}, "_FillValue"),
        ("f4", -99.9, {"missing_value": [1e20, -99.9]}, "missing_value"),
        ("f4", DEFAULT_FILL, {"fillvalue": DEFAULT_FILL}, "default _FillValue"),
        ("i2", 41, {"valid_range": np.int16([-40, 40])}, "valid_range"),
        ("f8", -41, {"valid_min": -40.0}, "valid_min"),
    ],
)
def test_missing_values_are_refused(otdist, dtype, gap, marks, cause):
    values = (8 * X).astype(dtype)
    write(otdist, values, **marks)
    otdist.result("info", "d.nc")
    values[17, 2] = gap
    write(otdist, values, **marks)
    assert_refuses(otdist, "d.nc", mentions=["d.nc", "row 17", "'depth'", cause], ranks=2)


@pytest.mark.parametrize("key", ["labels", "kind"])
def test_a_missing_label_counts_only_where_labels_do(otdist, key):
    otdist.write("d.h5", features=X, **{key: Y + 2**62})
    with h5py.File(otdist.folder / "d.h5", "a") as file:
        file[key].attrs["_FillValue"] = -1
    assert_reads(otdist, "d.h5", labels=Y + 2**62)
    with h5py.File(otdist.folder / "d.h5", "a") as file:
        file[key][20] = -1
    assert "row 20" in otdist.error("otdd", "d.h5", "d.h5")
    assert otdist.result("gaussian", "d.h5", "d.h5", ranks=2)["cost"] == 0


def test_what_cannot_be_unpacked_is_refused(otdist):
    write(otdist, X, scale_factor="0.5")
    assert_refuses(otdist, "d.nc", mentions=["scale_factor"])
    (otdist.folder / "old.nc").write_bytes(b"CDF\x01" + bytes(28))
    assert_refuses(otdist, "old.nc", mentions=["classic netCDF", "nccopy"])
