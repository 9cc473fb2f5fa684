"""Each measure's opinion of a source, at its default options, signed so that higher is better."""

import math

import numpy as np
from tasks import Task

import otdist

DISTANCES = ("otdd", "sotdd", "jdot", "sinkhorn", "wasserstein", "sliced", "fid", "mmd", "gromov")
SCORES = ("otce", "f-otce", "jc-otce")


def shares_a_label(source: Task, target: Task) -> bool:
    return bool(np.isin(source.labels, target.labels).any())


def prediction(measure: str, source: Task, target: Task) -> float:
    if measure == "jdot" and not shares_a_label(source, target):
        return -math.inf  # jdot refuses such a source, which leaves it last.
    result: otdist.Result = getattr(otdist, measure.replace("-", "_"))(source, target, threads=1)
    return result.score if measure in SCORES else -result.distance


def on_pixels(source: Task, target: Task) -> dict[str, float]:
    return {measure: prediction(measure, source, target) for measure in DISTANCES + SCORES}


def on_features(source: Task, target: Task) -> dict[str, float]:
    """Only the scores: each source's network has its own units, so distances do not compare."""
    return {f"{measure}, features": prediction(measure, source, target) for measure in SCORES}
