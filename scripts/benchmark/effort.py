"""Finds the least effort at which a peer's method reaches otdist's value.

The peer is thus told just when to stop, and pays for no test of convergence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    effort: int
    seconds: float
    miss: float  # In units of what is allowed.

    @property
    def passes(self) -> bool:
        return self.miss <= 1


def affordable(trials: list[Trial], effort: int, limit: float) -> bool:
    """To judge by the last two trials, with a quarter to spare for noise."""
    last = trials[-1]
    slope = last.seconds / last.effort
    if len(trials) > 1:
        slope = min(slope, (last.seconds - trials[-2].seconds) / (last.effort - trials[-2].effort))
    return last.seconds + slope * (effort - last.effort) <= 1.25 * limit


def least_effort(attempt: Callable[[int], Trial], efforts: Sequence[int], limit: float) -> Trial:
    """Or else the closest trial. A value that only passes by on its way has not been reached, so a
    greater effort must pass too."""
    trials = [attempt(efforts[0])]
    while not (len(trials) > 1 and trials[-1].passes and trials[-2].passes):
        last = trials[-1]
        greater = [effort for effort in efforts if last.effort < effort <= 4 * last.effort]
        if last.passes or (len(trials) == 1 and last.seconds < limit):
            greater = greater[:2]
        else:
            greater = [effort for effort in greater if affordable(trials, effort, limit)]
        if not greater:
            break
        trials.append(attempt(greater[-1]))
    failed = [trial for trial in trials if not trial.passes]
    if not trials[-1].passes:
        return min(failed, key=lambda trial: trial.miss)
    floor = failed[-1].effort if failed else 0
    best = next(trial for trial in trials if trial.effort > floor)
    while between := [effort for effort in efforts if floor < effort < best.effort]:
        trial = attempt(between[len(between) // 2])
        floor, best = (floor, trial) if trial.passes else (trial.effort, best)
    return best
