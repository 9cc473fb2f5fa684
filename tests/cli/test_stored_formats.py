"""Files of format version 1 are in use, so they must keep opening and keep their layout.

version_1_checkpoints.json holds what release 0.1.0 saved for each command. Never renew it: a record
whose layout or meaning changes takes a new name.
"""

import json
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

CHECKPOINTS = json.loads(Path(__file__).with_name("version_1_checkpoints.json").read_text())
MARKS = {"producer": "otdist", "format_version": 1}
TEXT = h5py.string_dtype()


def write_inputs(otdist):
    """Exact arithmetic alone, since a checkpoint knows its data by a hash."""
    for name, rows, step in (("a.h5", 12, 7), ("b.h5", 9, 5)):
        features = (np.arange(rows * 2) ** 2 * step % 31).reshape(rows, 2) / 8
        otdist.write(name, features=features, labels=np.arange(rows) % 2)


def write_checkpoint(folder, identity, lists):
    folder.mkdir()
    path = folder / "unnamed"
    with h5py.File(path, "w") as file:
        file.attrs.update(MARKS)
        file["identity"], file["names"] = np.array(identity, TEXT), np.array(list(lists), TEXT)
        for name, content in lists.items():
            file[f"lists/{name}"] = np.frombuffer(bytes.fromhex(content), np.uint8)
    path.rename(folder / f"otdist-000001-{zlib.crc32(path.read_bytes()):08x}.checkpoint")


def value_in(result):
    return result["distances"][0][1] if "distances" in result else result["distance"]


def layout_of(path):
    types = {}

    def note(key, item):
        if isinstance(item, h5py.Dataset):
            types[key] = ("text" if item.dtype == TEXT else item.dtype.name, item.ndim)

    with h5py.File(path) as file:
        file.visititems(note)
        return types, dict(file.attrs)


@pytest.mark.parametrize("command", CHECKPOINTS)
def test_a_checkpoint_resumes(otdist, command):
    saved = CHECKPOINTS[command]
    write_inputs(otdist)
    write_checkpoint(otdist.folder / "saved", saved["identity"], saved["lists"])
    result = otdist.result(*command.split(), "--checkpoint", "saved")
    assert value_in(result) == pytest.approx(saved["value"], rel=1e-12)
    assert result["run"]["passes"] == result["run"]["iterations"] == 0


def test_saved_potentials_and_label_pairs_serve_another_release(otdist):
    command = "otdd a.h5 b.h5"
    saved = CHECKPOINTS[command]
    write_inputs(otdist)
    identity = ["otdist 0.0.9", *saved["identity"][1:]]
    write_checkpoint(otdist.folder / "saved", identity, saved["lists"])
    result = otdist.result(*command.split(), "--checkpoint", "saved", "--out", "r.h5")
    assert result["distance"] == pytest.approx(saved["value"], rel=2e-4)
    assert result["run"]["label_pairs_solved"] == 0


def test_saved_projections_are_not_drawn_again(otdist):
    """Drawing them again would give the same value, so this one's unit is doubled."""
    command = "sliced a.h5 b.h5"
    saved = CHECKPOINTS[command]
    write_inputs(otdist)
    draws, unit, *rest = struct.unpack("<Qddd?", bytes.fromhex(saved["lists"]["projections"]))
    doubled = {"projections": struct.pack("<Qddd?", draws, 2 * unit, *rest).hex()}
    write_checkpoint(otdist.folder / "saved", saved["identity"], saved["lists"] | doubled)
    result = otdist.result(*command.split(), "--checkpoint", "saved")
    assert result["distance"] == pytest.approx(2 * saved["value"], rel=1e-12)


def test_a_record_that_is_cut_short_is_refused_on_all_ranks(otdist):
    saved = CHECKPOINTS["otdd a.h5 b.h5"]
    write_inputs(otdist)
    lists = saved["lists"] | {"cross term": saved["lists"]["cross term"][:-2]}
    write_checkpoint(otdist.folder / "saved", saved["identity"], lists)
    line = otdist.error("otdd", "a.h5", "b.h5", "--checkpoint", "saved", "--quiet", ranks=2)
    assert "'cross term' is cut short" in line


def test_a_record_keeps_its_layout_with_zeros_in_its_gaps(otdist):
    command = "wasserstein a.h5 b.h5 --p 1"
    write_inputs(otdist)
    result = otdist.result(*command.split(), "--checkpoint", "saved")
    with h5py.File(max(otdist.folder.glob("saved/*.checkpoint"))) as file:
        record = file["lists/cross term"][()].tobytes()
    assert len(record) == len(bytes.fromhex(CHECKPOINTS[command]["lists"]["cross term"]))
    # After the bounds: two optional numbers that are present, two that are not, and no classes.
    present = struct.pack("<dQdQ", result["cross_term"], 1, result["linear_cost"], 1)
    assert record[16:] == present + bytes(2 * 16 + 2)


def test_a_converted_dataset_opens_and_is_written_alike(otdist):
    with h5py.File(otdist.folder / "old.h5", "w") as file:
        file.attrs.update(MARKS, model="small")
        file["column_names"] = np.array(["width", "height"], TEXT)
        file["features"] = np.float32([[1, 2], [3, 4]])
        file["labels"], file["weights"] = np.array(["oak", "elm"], TEXT), [1.0, 3.0]
    info = otdist.result("info", "old.h5")
    assert info["keys"] == {role: role for role in ("features", "labels", "weights")}
    assert (info["columns"], info["model"]) == (["width", "height"], "small")
    otdist.result("convert", "old.h5", "new")
    assert layout_of(otdist.folder / "new/part-00000.h5") == layout_of(otdist.folder / "old.h5")

    with h5py.File(otdist.folder / "old.h5", "a") as file:
        file.attrs["format_version"] = 2
    assert "later version" in otdist.error("info", "old.h5")


def test_a_result_keeps_its_layout(otdist):
    otdist.result("otdd", "a.h5", "b.h5", "--out", "r.h5", "--plan")
    types, attributes = layout_of(otdist.folder / "r.h5")
    expected = {"label_distances": ("float64", 2), "label_mass": ("float64", 2)}
    expected |= {"plan/row": ("int64", 1), "plan/column": ("int64", 1), "plan/mass": ("float64", 1)}
    for side in "ab":
        expected[f"{side}/classes"] = ("text", 1)
        expected[f"{side}/potential"] = expected[f"{side}/cost_share"] = ("float64", 1)
    assert expected.items() <= types.items()
    assert (MARKS | {"plan": "whole"}).items() <= attributes.items()
    assert json.loads(attributes["json"])["measure"] == "otdd"
