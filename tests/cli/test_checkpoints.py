"""What a checkpoint spares a second run, and which ones are refused or passed over."""

import zlib

import h5py
import numpy as np
import pytest

SAVED = ("--checkpoint", "saved")
OTDD = ("otdd", "a.h5", "b.h5", *SAVED)


def saves(otdist):
    return sorted(otdist.folder.glob("saved/*.checkpoint"))


@pytest.mark.parametrize("measure", ["otdd", "sinkhorn", "wasserstein", "mmd", "gromov", "sliced"])
def test_a_finished_run_is_not_repeated(otdist, measure):
    words = (measure, "a.h5", "b.h5", *SAVED)
    first, again = otdist.result(*words, ranks=3), otdist.result(*words)
    assert again["cost"] == pytest.approx(first["cost"], rel=1e-12)
    assert again["run"]["passes"] == again["run"]["iterations"] == 0


def test_tables_come_from_saved_potentials_and_label_pairs(otdist):
    first, again = otdist.result(*OTDD), otdist.result(*OTDD, "--out", "result.h5", ranks=2)
    assert again["cost"] == pytest.approx(first["cost"], rel=2e-4)
    assert again["run"]["label_pairs_solved"] == 0
    with h5py.File(otdist.folder / "result.h5") as file:
        assert file["label_mass"][:].sum() == pytest.approx(1, abs=1e-4)


def test_an_unconverged_term_is_taken_up_again(otdist):
    assert otdist.run(*OTDD, "--max-iterations", "1").returncode == 3
    assert otdist.result(*OTDD)["cost"] == pytest.approx(otdist.result(*OTDD[:3])["cost"], rel=2e-4)


def test_other_options_are_refused(otdist):
    otdist.result(*OTDD, "--p", "1")
    assert "it has '--p 1', and this run has '--p 3'" in otdist.error(*OTDD, "--p", "3", ranks=2)
    assert "this run has no '--p 1'" in otdist.error(*OTDD)
    assert "'otdd', and this run has 'jdot'" in otdist.error("jdot", *OTDD[1:], "--p", "1")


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
    run = otdist.run(*OTDD)
    assert f"{newest.name} is damaged" in run.stderr
    assert f"resuming from saved/{older.name}" in run.stderr
    assert otdist.result(*OTDD)["cost"] == pytest.approx(first["cost"], rel=2e-4)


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
    assert "--checkpoint" in otdist.error(*OTDD[:3], "--checkpoint-interval", "5")


def test_the_ranks_counts_add_up(otdist):
    run = otdist.result(*OTDD[:3], ranks=3)["run"]
    assert sum(run["per_rank"]["bytes_sent"]) == run["bytes_communicated"] > 0
    assert sum(run["per_rank"]["label_pairs"]) == run["label_pairs_solved"]
    assert sum(run["per_rank"]["cost_entries"]) >= 40 * 30
