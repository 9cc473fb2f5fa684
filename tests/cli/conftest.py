"""Runs the program that the OTDIST variable names, on files that the tests write."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

PROGRAM = os.environ.get("OTDIST", str(Path(__file__).parents[2] / "build/bin/otdist"))
MPIRUN = [os.environ.get("MPIEXEC", "mpirun"), "-q", "--oversubscribe", "--bind-to", "none"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"} | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def file_size_limit(size):
    """A `preexec_fn` after which writing past `size` bytes fails, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


class Otdist:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, **arrays):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        with h5py.File(path, "w") as file:
            file.update(arrays)

    def read(self, name):
        """A file's arrays by their paths, and its attributes."""
        arrays = {}

        def keep(key, item):
            if isinstance(item, h5py.Dataset):
                arrays[key] = item.asstr()[()] if item.dtype == object else item[()]

        with h5py.File(self.folder / name) as file:
            file.visititems(keep)
            return arrays, dict(file.attrs)

    def run(self, *words, ranks=0, env=None, wrapper=(), **options):
        """With `ranks` 0 there is no launcher. `wrapper` starts each process."""
        launcher = [*MPIRUN, "-np", str(ranks)] if ranks else []
        return subprocess.run(
            [*launcher, *wrapper, PROGRAM, *words],
            cwd=self.folder,
            env=ENVIRONMENT | (env or {}),
            stdin=subprocess.DEVNULL,
            text=True,
            timeout=120,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )

    def result(self, *words, **options):
        run = self.run(*words, "--json", **options)
        assert run.returncode == 0, run.stderr
        return json.loads(run.stdout)

    def error(self, *words, status=2, **options):
        """The one line of a run that must fail."""
        run = self.run(*words, **options)
        assert run.returncode == status, run.stderr
        assert not run.stdout
        [line] = run.stderr.splitlines()
        assert line.startswith("otdist: error: ")
        return line


@pytest.fixture
def otdist(tmp_path):
    """Starts in a folder with a.h5 and b.h5: 40 and 30 rows, 5 features, 3 classes."""
    program = Otdist(tmp_path)
    random = np.random.default_rng(0)
    for name, rows in (("a.h5", 40), ("b.h5", 30)):
        program.write(name, features=random.normal(size=(rows, 5)), labels=np.arange(rows) % 3)
    return program
