"""Finds the fastest peer on a cell.

Each attempt runs in a process of its own, which a timer ends when the attempt is too slow to count.
Those are forked from a server that has imported the peers, so no thread of theirs is ever left
running beside another contestant.
"""

import math
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from clock import best_of, timed
from effort import Trial, least_effort
from problem import Method, Problem

T = TypeVar("T")

# A method stays in the race, at this size and the next, while it is within this of the fastest.
NEAR = 1.5
# Leaves a first call the time to load its code.
LEAST_LIMIT = 0.2
# A table of label costs is given up once its pace would take this many times the limit.
HOPELESS = 2
TOO_SLOW = "too slow"
MISSES = "misses at any effort"

# The server finds the modules that it preloads only through the environment.
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["peers", "peer_labels"])


@dataclass
class Attempt:
    peer: str
    method: str
    seconds: float = math.inf
    effort: int = 0
    miss: float = math.inf  # The closest that it came, in units of what is allowed.
    failure: str = ""


def _serve(pipe: Connection, call: Callable[[], object]) -> None:
    warnings.simplefilter("ignore")
    try:
        result = call()
    except Exception as error:
        result = f"raised {type(error).__name__}: {error}"[:200]
    pipe.send(result)


def apart(call: Callable[[], T]) -> T | str:
    """The result of `call` in a new process, or else what went wrong."""
    receiver, sender = processes.Pipe(duplex=False)
    process = processes.Process(target=_serve, args=(sender, call))
    process.start()
    sender.close()
    try:
        result: T = receiver.recv()
        return result
    except EOFError:
        process.join()
        return TOO_SLOW if process.exitcode == -signal.SIGALRM else "crashed"
    finally:
        process.kill()
        process.join()


def _within(limit: float, call: Callable[[], T]) -> tuple[float, T]:
    signal.setitimer(signal.ITIMER_REAL, max(limit, LEAST_LIMIT))
    try:
        return timed(call)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _repeated(first: float, call: Callable[[], object]) -> float:
    return best_of(lambda: timed(call)[0], first)


def _methods(problem: Problem) -> list[Method]:
    import peers

    return peers.methods_for(problem.cell)


def _names(problem: Problem) -> list[tuple[str, str, bool]]:
    return [(method.peer, method.name, method.may_overtake) for method in _methods(problem)]


def _label_costs(problem: Problem, backend: str, limit: float) -> tuple[float, Any] | str:
    import peer_labels

    call = partial(peer_labels.label_costs, problem, backend, HOPELESS * limit)
    try:
        seconds, costs = _within(limit, call)
    except TimeoutError:
        return TOO_SLOW
    return _repeated(seconds, call), costs


def _attempt(problem: Problem, index: int, first_effort: int, limit: float) -> Attempt:
    method = _methods(problem)[index]
    if method.compile:
        method.compile(problem)
    prepare = partial(method.prepare, problem)
    setup, solve = _within(limit, prepare)
    setup = _repeated(setup, prepare)
    passed, greatest = False, 0

    def attempt(effort: int) -> Trial:
        nonlocal passed, greatest
        # Confirming a value may take longer than reaching it.
        patience = 4 if passed else 1 if effort == efforts[0] else 1.5
        seconds, value = _within(patience * (limit - setup), partial(solve, effort))
        passed, greatest = problem.miss(value) <= 1, max(greatest, effort)
        return Trial(effort, seconds, problem.miss(value))

    efforts = [effort for effort in method.efforts if effort >= first_effort]
    trial = least_effort(attempt, efforts, limit - setup)
    if not trial.passes:
        failure = TOO_SLOW if greatest < efforts[-1] else MISSES
        return Attempt(method.peer, method.name, miss=trial.miss, failure=failure)
    seconds = setup + _repeated(trial.seconds, partial(solve, trial.effort))
    return Attempt(method.peer, method.name, seconds, trial.effort, trial.miss)


def with_label_costs(problem: Problem, limit: float) -> tuple[float, Problem | None]:
    """All peers share the quickest table of label costs, and the time that it took."""
    if problem.cell.measure not in ("otdd", "jdot", "jc-otce"):
        return 0, problem
    best: tuple[float, Problem | None] = (limit, None)
    # NumPy's batched products are hopeless on wide rows.
    for backend in ("PyTorch", "NumPy")[: 2 if problem.cell.width <= 3 else 1]:
        found = apart(partial(_label_costs, problem, backend, best[0]))
        if isinstance(found, str) and found != TOO_SLOW:
            raise RuntimeError(f"label costs: {found}")
        if not isinstance(found, str) and found[0] < best[0]:
            best = found[0], replace(problem, label_costs=found[1])
    return best


def contenders(smaller: list[Attempt]) -> list[Attempt]:
    """Those near the fastest or, if none got there, the two that came closest."""
    near = [a for a in smaller if a.seconds <= NEAR * smaller[0].seconds < math.inf]
    return near or [a for a in smaller if a.miss < math.inf][:2]


def race(problem: Problem, limit: float, smaller: list[Attempt]) -> list[Attempt]:
    """The attempts, best first. `smaller` are those on fewer rows of the same shape: if it has any
    contenders, they and those that may overtake run again, from half their effort up, and the
    others only if those fail for another reason than time."""
    shared, labelled = with_label_costs(problem, limit)
    if labelled is None:
        return [Attempt("POT", "bures_wasserstein_distance", failure=TOO_SLOW)]
    names = apart(partial(_names, replace(problem, sides=(problem.sides[0],) * 2)))
    if isinstance(names, str):
        raise RuntimeError(f"the peers do not load: {names}")
    efforts = {(a.peer, a.method): a.effort for a in contenders(smaller)}
    favoured = [k for k, name in enumerate(names) if efforts and (name[:2] in efforts or name[2])]
    attempts: list[Attempt] = []
    for index in favoured + [k for k in range(len(names)) if k not in favoured]:
        peer, name, _ = names[index]
        if (
            favoured
            and index not in favoured
            and any(a.failure in ("", TOO_SLOW) for a in attempts)
        ):
            break
        first_effort = efforts.get((peer, name), 0) // 2
        found = apart(partial(_attempt, labelled, index, first_effort, limit - shared))
        attempt = Attempt(peer, name, failure=found) if isinstance(found, str) else found
        attempt.seconds += shared
        limit = min(limit, NEAR * attempt.seconds)
        attempts.append(attempt)
    return sorted(attempts, key=lambda attempt: (attempt.seconds, attempt.miss))
