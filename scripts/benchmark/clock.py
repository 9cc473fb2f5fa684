"""Timing that is the same for otdist and for its peers."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_of(measure: Callable[[], float], first: float | None = None) -> float:
    """The least of up to 30 measurements, or of as many as fill a quarter of a second."""
    times = [measure() if first is None else first]
    while len(times) < 30 and sum(times) < 0.25:
        times.append(measure())
    return min(times)


def best_time(call: Callable[[], T]) -> tuple[float, T]:
    first, result = timed(call)
    return best_of(lambda: timed(call)[0], first), result
