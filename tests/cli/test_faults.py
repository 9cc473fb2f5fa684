"""Jobs that are signalled, killed or starved. None may hang or give a wrong number."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from conftest import ENVIRONMENT, MPIRUN, PROGRAM, Otdist

OTDD = ("otdd", "a", "b")
SAVING = ("--checkpoint", "saved", "--checkpoint-interval", "0", "--threads", "1")
# Each rank leaves its process number, and gets an error in place of SIGXFSZ.
RANK = ("sh", "-c", 'trap "" XFSZ; echo $$ >"pid-${OMPI_COMM_WORLD_RANK:-0}"; exec "$@"', "sh")
PATIENCE = 60


def newest_save(folder):
    return max((int(path.name.split("-")[1]) for path in folder.glob("saved/otdist-*")), default=0)


class Job:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    def pid(self, rank):
        return int((self.folder / f"pid-{rank}").read_text())

    def wait_for_save(self, number):
        deadline = time.monotonic() + PATIENCE
        while newest_save(self.folder) < number and self.process.poll() is None:
            assert time.monotonic() < deadline
            time.sleep(0.001)

    def end(self):
        out, errors = self.process.communicate(timeout=PATIENCE)
        return self.process.returncode, out, errors


@contextmanager
def started(program, *words, ranks=0):
    launcher = [*MPIRUN, "-np", str(ranks)] if ranks else []
    with subprocess.Popen(
        [*launcher, *RANK, PROGRAM, *words, *SAVING],
        cwd=program.folder,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Job(program.folder, process)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    program = Otdist(tmp_path_factory.mktemp("data"))
    for seed, (name, rows) in enumerate((("a", 1500), ("b", 2000), ("c", 1000))):
        shape = (f"--rows={rows}", "--width=96", "--classes=20", "--shards=4")
        program.result("generate", name, *shape, f"--seed={seed}")
    return program


@pytest.fixture(scope="module")
def answer(data):
    return data.result(*OTDD, "--threads", "1")


@pytest.fixture
def program(data, tmp_path):
    for name in "abc":
        (tmp_path / name).symlink_to(data.folder / name)
    return Otdist(tmp_path)


def assert_same(result, answer):
    """Both intervals hold the true cost."""
    assert result["converged"]
    assert result["lower_bound"] <= answer["upper_bound"]
    assert result["upper_bound"] >= answer["lower_bound"]
    assert result["linear_cost"] == pytest.approx(answer["linear_cost"], rel=2e-3)


def error_line(errors):
    [line] = [line for line in errors.splitlines() if line.startswith("otdist: error: ")]
    return line


def interrupt(program, words, at_save, number=signal.SIGUSR1, ranks=0):
    with started(program, *words, ranks=ranks) as job:
        job.wait_for_save(at_save)
        job.process.send_signal(number)
        status, out, errors = job.end()
    assert (status, out) == (75, ""), errors
    assert "the same command resumes" in errors


@pytest.mark.parametrize(
    ("number", "before", "after"),
    [(signal.SIGUSR1, 0, 3), (signal.SIGTERM, 0, 0), (signal.SIGUSR1, 4, 2)],
)
def test_a_signal_stops_the_job_and_any_ranks_resume_it(program, answer, number, before, after):
    interrupt(program, OTDD, 2, number, ranks=before)
    result = program.result(*OTDD, *SAVING, ranks=after)
    assert_same(result, answer)
    assert result["run"]["label_pairs_solved"] < answer["run"]["label_pairs_solved"]


def test_projections_resume_to_the_same_mean(program):
    words = ("sotdd", "a", "b", "--projections", "5000", "--preprocess", "unit")
    interrupt(program, words, 3, ranks=2)
    result, whole = program.result(*words, *SAVING, ranks=3), program.result(*words)
    assert result["cost"] == pytest.approx(whole["cost"], rel=1e-5)
    assert result["standard_error"] == pytest.approx(whole["standard_error"], rel=1e-5)


def test_a_matrix_resumes_with_the_pairs_that_are_left(program):
    words = ("matrix", "a", "b", "c", "a")
    interrupt(program, words, 3)
    result, whole = program.result(*words, *SAVING, ranks=2), program.result(*words)
    assert result["run"]["label_pairs_solved"] < whole["run"]["label_pairs_solved"]
    for row, expected in zip(result["distances"], whole["distances"], strict=True):
        assert row == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize("victims", ["one", "all"])
def test_kills_at_twenty_moments(program, answer, victims):
    program.result(*OTDD, *SAVING, ranks=2)
    saves = newest_save(program.folder)
    moments = random.Random(victims)
    killed = 0
    for _ in range(20):
        shutil.rmtree(program.folder / "saved")
        with started(program, *OTDD, ranks=2) as job:
            job.wait_for_save(moments.randint(1, saves - 2))
            time.sleep(moments.uniform(0, 0.005))
            for rank in [moments.randrange(2)] if victims == "one" else [0, 1]:
                with suppress(ProcessLookupError):
                    os.kill(job.pid(rank), signal.SIGKILL)
            killed += job.end()[0] != 0
        assert_same(program.result(*OTDD, *SAVING, ranks=moments.choice([0, 0, 3])), answer)
        assert len(list(program.folder.glob("saved/*"))) <= 3
    assert killed >= 10


def test_a_full_disk_ends_the_job_and_spares_the_checkpoint(program, answer):
    with started(program, *OTDD, ranks=2) as job:
        job.wait_for_save(2)
        resource.prlimit(job.pid(0), resource.RLIMIT_FSIZE, (4096, 4096))
        status, out, errors = job.end()
    assert (status, out) == (1, "")
    assert "the checkpoint in saved: cannot be written" in error_line(errors)
    assert_same(program.result(*OTDD, *SAVING), answer)


def test_an_allocation_that_fails_on_one_rank(program, answer):
    with started(program, *OTDD, ranks=3) as job:
        job.wait_for_save(2)
        resource.prlimit(job.pid(1), resource.RLIMIT_DATA, (4096, 4096))
        status, out, errors = job.end()
    assert (status, out) == (1, ""), errors
    assert "rank 1" in error_line(errors)
    assert "out of memory" in error_line(errors)
    assert_same(program.result(*OTDD, *SAVING), answer)


@pytest.mark.parametrize("fault", ["missing", "truncated"])
def test_a_shard_that_one_rank_cannot_read(program, fault):
    """Rank 1 sees other files under the same names, as on a node whose mount is stale."""
    for name in "ab":
        shutil.copytree(program.folder / name, program.folder / "stale" / name)
    shard = sorted(program.folder.glob("stale/b/*"))[2]
    shard.unlink() if fault == "missing" else os.truncate(shard, 50_000)
    elsewhere = ("sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" != 1 ] || cd stale; exec "$@"', "sh")
    assert shard.name in program.error(*OTDD, ranks=2, wrapper=elsewhere)
