"""Optimal transport distances between datasets."""

import os

# Before the compiled module, so that a conda environment's C++ runtime is the one that loads. The
# system's may be too old for that environment's PyTorch.
import numpy  # noqa: F401

from otdist import _core
from otdist._datasets import Dataset
from otdist._embedding import embed
from otdist._measures import measure as _measure
from otdist._measures import solve
from otdist._results import ConvergenceWarning, Result
from otdist._saving import save
from otdist._workflows import Matrix, Ranking, Study, matrix, rank, study

__version__: str = _core.version

otdd = _measure("otdd")
sinkhorn = _measure("sinkhorn")
wasserstein = _measure("wasserstein")
gaussian = fid = _measure("gaussian")
sliced = _measure("sliced")
sotdd = _measure("sotdd")
otce = _measure("otce")
f_otce = _measure("f-otce")
jc_otce = _measure("jc-otce")
jdot = _measure("jdot")
gromov = _measure("gromov")
mmd = _measure("mmd")

os.register_at_fork(before=_core.end_idle_threads)

__all__ = [
    "ConvergenceWarning",
    "Dataset",
    "Matrix",
    "Ranking",
    "Result",
    "Study",
    "embed",
    "f_otce",
    "fid",
    "gaussian",
    "gromov",
    "jc_otce",
    "jdot",
    "matrix",
    "mmd",
    "otce",
    "otdd",
    "rank",
    "save",
    "sinkhorn",
    "sliced",
    "solve",
    "sotdd",
    "study",
    "wasserstein",
]
