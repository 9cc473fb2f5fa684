"""Threads, signals, forks, ranks and other libraries."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import python

import otdist

DATA = """
import numpy as np, otdist
random = np.random.default_rng(0)
x, y = random.normal(size=(600, 20)), np.arange(600) % 3
a, b = (x[:300], y[:300]), (x[300:] + 1, y[300:])
"""


def test_an_interrupt_from_another_thread_ends_a_call():
    """That thread runs only if the call has let go of the GIL. The call would take hours."""
    code = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    otdist.sliced(a, b, projections=10**9)
except KeyboardInterrupt:
    print(otdist.otdd(a, a).distance)
"""
    assert python(DATA + code) == "0.0"


def test_progress_can_end_a_call(a, b):
    def stop(phase, fraction):
        raise LookupError(phase, fraction)

    with pytest.raises(LookupError) as raised:
        otdist.sliced(a, b, projections=10**9, progress=stop)
    assert 0 <= raised.value.args[1] <= 1


@pytest.mark.usefixtures("files")
def test_calls_from_many_threads(a):
    with ThreadPoolExecutor(4) as pool:
        distances = list(pool.map(lambda _: otdist.otdd(a, "b.h5").distance, range(8)))
    assert distances == pytest.approx([otdist.otdd(a, "b.h5").distance] * 8, rel=1e-3)


def test_a_forked_child_has_threads_of_its_own():
    code = """
import multiprocessing
def distance(_):
    return otdist.otdd(a, b, threads=2).distance
first = distance(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(abs(pool.apply_async(distance, [0]).get(60) / first - 1) < 1e-3)
"""
    assert python(DATA + code) == "True"


@pytest.mark.parametrize("modules", ["otdist, h5py, scipy.linalg", "h5py, scipy.linalg, otdist"])
@pytest.mark.usefixtures("files")
def test_beside_h5py_in_either_order(modules):
    code = """
for name in ("first.h5", "second.h5"):
    with h5py.File(name, "w") as file:
        size = file.create_dataset("x", data=x.round(), compression="lzf").id.get_storage_size()
    print(otdist.fid(name, x.round()).distance, size < x.nbytes)
"""
    assert python(f"import {modules}" + DATA + code).split() == ["0.0", "True"] * 2


def test_optional_libraries_and_mpi_are_left_alone():
    code = """
import sys
otdist.otdd(a, b)
print({"torch", "pandas", "mpi4py", "scipy", "PIL"} & sys.modules.keys())
import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(MPI.Is_initialized())
"""
    assert python(DATA + code).split() == ["set()", "False"]


@pytest.mark.usefixtures("files")
def test_each_rank_passes_its_own_rows():
    code = """
from mpi4py import MPI
comm = MPI.COMM_WORLD
rows = [slice(0, 0), slice(0, 100), slice(100, 280), slice(280, 300)][comm.rank]
mine = [(x[rows], y[rows]) for x, y in (a, b)]

def cost(p, q):
    return np.abs(p[:, None] - q).sum(axis=2)

for options in ({"feature_cost": cost, "epsilon": 5, "debias": False}, {"outer": "exact"}):
    result = otdist.otdd(*mine, comm=comm, details=True, **options)
    alone = otdist.otdd(a, b, details=True, **options)
    assert result.run["ranks"] == 4
    assert result.lower_bound <= alone.upper_bound and alone.lower_bound <= result.upper_bound
    assert abs(comm.allreduce(result.plan.sum()) - 1) < 1e-3
    assert len(result.potentials[0]) == len(mine[0][1])
    np.testing.assert_allclose(result.label_mass, alone.label_mass, atol=1e-3)
assert otdist.fid("a.h5", "a.h5", comm=comm).distance == 0
table = otdist.matrix(mine, measure="fid", comm=comm).distances
assert abs(table[0, 1] / otdist.fid(a, b).distance - 1) < 1e-3

def refusal(first, **options):
    try:
        otdist.otdd(first, mine[1], comm=comm, **options)
    except ValueError as error:
        return str(error)

spoilt = np.nan if comm.rank == 2 else 1
assert "NoneType" in refusal(None if comm.rank == 2 else mine[0])
assert "row 100" in refusal((mine[0][0] * spoilt, mine[0][1]))
assert "ranks differ" in refusal("a.h5" if comm.rank == 2 else mine[0])
assert "NaN" in refusal(mine[0], feature_cost=lambda p, q: cost(p, q) * spoilt)
if comm.rank == 0:
    print("agreed")
"""
    assert python(DATA + code, ranks=4) == "agreed"
