"""Tests of whichever `otdist` package Python finds, beside the program that OTDIST names."""

import json
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest


def labelled(rows, seed, width=5, classes=3):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    return random.normal(size=(rows, width)) + labels[:, None] * (1 + seed), labels


@pytest.fixture
def a():
    return labelled(40, seed=0)


@pytest.fixture
def b():
    return labelled(30, seed=1)


@pytest.fixture
def files(tmp_path, monkeypatch, a, b):
    """Moves to a folder where a.h5 and b.h5 hold `a` and `b`."""
    monkeypatch.chdir(tmp_path)
    for name, (x, y) in (("a.h5", a), ("b.h5", b)):
        with h5py.File(name, "w") as file:
            file.update(features=x, labels=y)


def run(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=300)


def command(*words):
    return run(os.environ.get("OTDIST", "otdist"), *words)


def printed(*words):
    done = command(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def python(code, ranks=0):
    """What a fresh interpreter prints."""
    mpirun = [os.environ.get("MPIEXEC", "mpirun"), "--oversubscribe", "--bind-to", "none"]
    # mpi4py's runner ends all ranks when one fails.
    launcher = [*mpirun, "-np", str(ranks), sys.executable, "-m", "mpi4py"]
    done = run(*(launcher if ranks else [sys.executable]), "-c", code)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
