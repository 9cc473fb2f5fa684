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
from problem import Method, Problem

T = TypeVar("T")

# A method stays in the race, at this size and the next, while it is within this of the fastest.
NEAR = 1.5
# Leaves a first call the time to load its code.
LEAST_LIMIT = 0.2

# The server finds the modules that it preloads only through the environment.
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["peers"])


@dataclass
class Attempt:
    peer: str
    method: str
    seconds: float = math.inf
    effort: int = 0
    failure: str = ""  # Why it has no time.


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
        return "too slow" if process.exitcode == -signal.SIGALRM else "crashed"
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
    return [(method.peer, method.name, method.multiscale) for method in _methods(problem)]


def _label_costs(problem: Problem, backend: str, limit: float) -> tuple[float, Any]:
    import peers

    call = partial(peers.label_costs, problem, backend)
    seconds, costs = _within(limit, call)
    return _repeated(seconds, call), costs


def _attempt(problem: Problem, index: int, least_effort: int, limit: float) -> Attempt | str:
    """Raises the effort until the value is right. The peer thus knows just when to stop."""
    method = _methods(problem)[index]
    if method.compile:
        method.compile(problem)
    prepare = partial(method.prepare, problem)
    setup, solve = _within(limit, prepare)
    setup = _repeated(setup, prepare)
    closest = math.inf
    for effort in (effort for effort in method.efforts if effort >= least_effort):
        seconds, value = _within(limit - setup, partial(solve, effort))
        miss = problem.miss(value)
        # A value that only passes by on its way has not been reached.
        if miss <= 1 and (effort == method.efforts[-1] or problem.miss(solve(2 * effort)) <= 1):
            seconds = setup + _repeated(seconds, partial(solve, effort))
            return Attempt(method.peer, method.name, seconds, effort)
        if setup + seconds > limit and effort > method.efforts[0]:
            return "too slow"
        closest = min(closest, miss)
    if closest <= 1:
        return "does not settle"
    return "gives NaN" if math.isinf(closest) else f"stays {closest:.2g} allowances away"


def with_label_costs(problem: Problem, limit: float) -> tuple[float, Problem | None]:
    """All peers share the quickest table of label costs, and the time that it took."""
    if problem.cell.measure not in ("otdd", "jdot", "jc-otce"):
        return 0, problem
    best: tuple[float, Problem | None] = (limit, None)
    # NumPy's batched products are hopeless on wide rows.
    for backend in ("PyTorch", "NumPy")[: 2 if problem.cell.width <= 3 else 1]:
        found = apart(partial(_label_costs, problem, backend, best[0]))
        if isinstance(found, str) and found not in ("too slow", "crashed"):
            raise RuntimeError(f"label costs: {found}")
        if not isinstance(found, str) and found[0] < best[0]:
            best = found[0], replace(problem, label_costs=found[1])
    return best


def race(problem: Problem, limit: float, smaller: list[Attempt]) -> list[Attempt]:
    """The attempts, fastest first. `smaller` are those on fewer rows of the same shape: if any of
    them got there, only the methods near the fastest run again, from half the effort up."""
    shared, labelled = with_label_costs(problem, limit)
    if labelled is None:
        return [Attempt("POT", "bures_wasserstein_distance", failure="too slow")]
    names = apart(partial(_names, replace(problem, sides=(problem.sides[0],) * 2)))
    if isinstance(names, str):
        raise RuntimeError(f"the peers do not load: {names}")
    before = {(attempt.peer, attempt.method): attempt for attempt in smaller}
    cutoff = NEAR * min((attempt.seconds for attempt in smaller), default=math.inf)
    attempts = []
    for index, (peer, name, multiscale) in enumerate(names):
        last = before.get((peer, name), Attempt(peer, name))
        if last.seconds > cutoff and not multiscale:
            continue
        found = apart(partial(_attempt, labelled, index, last.effort // 2, limit - shared))
        attempt = Attempt(peer, name, failure=found) if isinstance(found, str) else found
        attempt.seconds += shared
        limit = min(limit, NEAR * attempt.seconds)
        attempts.append(attempt)
    return sorted(attempts, key=lambda attempt: attempt.seconds)
