"""Runs one problem, or a growing one, on each rank count."""

import json
import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launcher import Launcher


@dataclass(frozen=True)
class Problem:
    measure: str
    options: list[str]
    data: list[str] | None  # None for synthetic data, of the size below.
    rows: int
    width: int
    classes: int

    def datasets(self, growth: float, ranks: int, launcher: Launcher, folder: Path) -> list[str]:
        if self.data:
            return self.data
        rows, classes = round(self.rows * growth), round(self.classes * growth)
        paths = []
        for seed in (1, 2):
            path = folder.resolve() / f"data-{rows}x{self.width}-{classes}-{seed}"
            if not path.exists():
                shape = [f"--rows={rows}", f"--width={self.width}", f"--classes={classes}"]
                launcher.run(ranks, ["generate", str(path), *shape, f"--seed={seed}"])
            paths.append(str(path))
        return paths


@dataclass(frozen=True)
class Trial:
    result: dict[str, Any]
    # From launch to exit. None where ranks shared cores, since time then says nothing.
    seconds: float | None


def fastest(launcher: Launcher, ranks: int, words: list[str], repeats: int) -> Trial:
    if ranks > launcher.most_ranks:
        return Trial(launcher.run(ranks, words), None)
    trials = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = launcher.run(ranks, words)
        trials.append(Trial(result, time.perf_counter() - start))
    return min(trials, key=lambda trial: trial.seconds or 0)


def run_sweep(
    problem: Problem, weak: bool, counts: list[int], repeats: int, launcher: Launcher, folder: Path
) -> list[Trial]:
    trials = []
    for ranks in counts:
        print(f"scaling: {ranks} x {launcher.threads} (ranks x threads)", file=sys.stderr)
        # The work is in pairs of rows and pairs of classes, so each rank's share stays the same.
        growth = math.sqrt(ranks / counts[0]) if weak else 1
        writers = max(min(ranks, launcher.most_ranks), 1)
        datasets = problem.datasets(growth, writers, launcher, folder)
        trial = fastest(launcher, ranks, [problem.measure, *datasets, *problem.options], repeats)
        (folder / f"ranks-{ranks}.json").write_text(json.dumps(trial.result, indent=2) + "\n")
        trials.append(trial)
    return trials
