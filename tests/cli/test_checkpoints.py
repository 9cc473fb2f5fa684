"""What a checkpoint spares a second run, and which ones are refused or passed over."""

import json
import zlib

import h5py
import numpy as np
import pytest

SAVED = ("--checkpoint", "saved")
OTDD = ("otdd", "a.h5", "b.h5", *SAVED)


def saves(otdist):
    return sorted(otdist.folder.glob("saved/*.checkpoint"))


@pytest.mark.parametrize("measure", ["otdd", "sinkhorn", "wasserstein", "mmd", "gromov"])
def test_a_finished_run_is_not_repeated(otdist, measure):
    words = (measure, "a.h5", "b.h5", *SAVED)
    first, again = otdist.result(*words, ranks=3), otdist.result(*words)
    assert again["cost"] == pytest.approx(first["cost"], rel=1e-12)
    assert first["run"]["passes"] > again["run"]["passes"] == again["run"]["iterations"] == 0


def test_tables_come_from_saved_potentials_and_label_pairs(otdist):
    first, again = otdist.result(*OTDD), otdist.result(*OTDD, "--out", "result.h5", ranks=2)
    assert again["cost"] == pytest.approx(first["cost"], rel=2e-4)
    assert first["run"]["label_pairs_solved"] > again["run"]["label_pairs_solved"] == 0
    with h5py.File(otdist.folder / "result.h5") as file:
        assert file["label_mass"][:].sum() == pytest.approx(1, abs=1e-4)


def test_an_unconverged_term_is_taken_up_again(otdist):
    assert otdist.run(*OTDD, "--max-iterations", "1").returncode == 3
    assert otdist.result(*OTDD)["cost"] == pytest.approx(otdist.result(*OTDD[:3])["cost"], rel=2e-4)


@pytest.mark.parametrize(
    ("first", "second", "saved", "now"),
    [
        ("otdd", "otdd --p 1", "'--p 2'", "'--p 1'"),
        ("otdd --p 1", "otdd", "'--p 1'", "'--p 2'"),
        ("otdd --epsilon 0.5", "otdd", "'--epsilon 0.5'", "no --epsilon"),
        ("otdd", "otdd --no-debias", "no --no-debias", "'--no-debias'"),
        ("otdd --classes 0,1", "otdd --classes-a 0,1", "'--classes-b 0,1'", "no --classes-b"),
        ("otdd", "jdot", "'otdd'", "'jdot'"),
        ("matrix", "matrix --measure otce", "'--measure otdd'", "'--measure otce'"),
        ("matrix --measure otce", "matrix --measure otce --p 2", "'--p 1'", "'--p 2'"),
        ("matrix", "matrix a.h5", "2 datasets", "3 datasets"),
    ],
)
def test_other_options_are_refused_with_both_values(otdist, first, second, saved, now):
    otdist.result(*first.split(), *OTDD[1:])
    line = otdist.error(*second.split(), *OTDD[1:])
    assert f"it has {saved}, and this run has {now};" in line


def test_the_same_options_in_other_words_resume(otdist):
    otdist.result(*OTDD, "--classes", "0,1")
    respelt = ("--p", "2.0", "--inner", "Gaussian", "--classes-a", "0,1", "--classes-b", "0,1")
    assert otdist.result(*OTDD, *respelt)["run"]["passes"] == 0
    assert "other options" in otdist.error(*OTDD, ranks=2)


@pytest.mark.parametrize("command", ["otdd", "matrix", "study"])
@pytest.mark.parametrize("key", ["features", "labels"])
def test_other_data_is_refused(otdist, command, key):
    words = (command, *OTDD[1:], "--quiet")
    otdist.result(*words)
    with h5py.File(otdist.folder / "b.h5", "r+") as file:
        file[key][7] += 1
    assert "checkpoint of other data" in otdist.error(*words, ranks=2)


def test_the_same_data_in_other_files_resumes(otdist):
    otdist.result(*OTDD)
    otdist.result("convert", "b.h5", "shards", "--shards", "3")
    assert otdist.result("otdd", "a.h5", "shards", *SAVED)["run"]["passes"] == 0


@pytest.mark.parametrize("damage", ["cut", "flip", "empty"])
def test_a_torn_checkpoint_gives_way_to_the_one_before(otdist, damage):
    first = otdist.result(*OTDD, "--checkpoint-interval", "0")
    older, newest = saves(otdist)
    content = np.fromfile(newest, np.uint8)
    content[-20] ^= damage == "flip"
    content[: {"cut": -100, "flip": None, "empty": 0}[damage]].tofile(newest)
    run = otdist.run(*OTDD, "--json")
    assert f"{newest.name} is damaged" in run.stderr
    assert f"resuming from saved/{older.name}" in run.stderr
    assert json.loads(run.stdout)["cost"] == pytest.approx(first["cost"], rel=2e-4)


def test_a_later_format_is_refused(otdist):
    otdist.result(*OTDD)
    newest = saves(otdist)[-1]
    with h5py.File(newest, "r+") as file:
        assert file.attrs["format_version"] == 1
        file.attrs["format_version"] = 2
    newest.rename(
        newest.with_name(f"otdist-000099-{zlib.crc32(newest.read_bytes()):08x}.checkpoint")
    )
    assert "format version 2" in otdist.error(*OTDD)


def test_unusable_folders_are_refused(otdist):
    assert "cannot hold a checkpoint" in otdist.error(*OTDD[:3], "--checkpoint", "b.h5/x", ranks=2)
    otdist.result("convert", "b.h5", "saved")
    assert "is an input" in otdist.error("otdd", "a.h5", "saved/", *SAVED)
    assert "does not use --checkpoint" in otdist.error("info", "a.h5", *SAVED)
    assert "only with --checkpoint;" in otdist.error(*OTDD[:3], "--checkpoint-interval", "5")
