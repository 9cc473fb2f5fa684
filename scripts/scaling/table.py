"""Turns the runs of a sweep into one row each."""

import csv
from pathlib import Path
from statistics import fmean

from sweep import Trial

# A column's name, and its value. None is a figure that the run cannot give.
Row = dict[str, float | None]

PHASE = "seconds: "
MEGABYTE = 1e6


def imbalance(values: list[float]) -> float | None:
    """The busiest rank's work, as a multiple of the mean."""
    return max(values) / fmean(values) if any(values) else None


def counts_of(trial: Trial) -> Row:
    run = trial.result["run"]
    ranks = run["per_rank"]
    return {
        "passes": run["passes"],
        "iterations": run["iterations"],
        "million entries": max(ranks["cost_entries"]) / 1e6,
        "entry imbalance": imbalance(ranks["cost_entries"]),
        "label pairs": max(ranks["label_pairs"]),
        "pair imbalance": imbalance(ranks["label_pairs"]),
        "MB held": max(run["peak_memory"]) / MEGABYTE,
        "MB sent": max(ranks["bytes_sent"]) / MEGABYTE,
        "collectives": max(ranks["collectives"]),
    }


def times_of(trial: Trial, first: Trial, weak: bool) -> Row:
    if trial.seconds is None or first.seconds is None:
        return {}
    run = trial.result["run"]
    growth = run["ranks"] / first.result["run"]["ranks"]
    speed_up = first.seconds / trial.seconds * (growth if weak else 1)
    return {
        "seconds": trial.seconds,
        "speed-up": speed_up,
        "efficiency": speed_up / growth,
        "share in MPI": fmean(run["per_rank"]["seconds_in_mpi"]) / trial.seconds,
        **{PHASE + phase: seconds for phase, seconds in run["seconds"].items()},
    }


def rows_of(trials: list[Trial], weak: bool) -> list[Row]:
    return [
        {
            "ranks": trial.result["run"]["ranks"],
            "rows": trial.result["datasets"][0]["rows"],
            "value": trial.result.get("distance", trial.result.get("score")),
            **counts_of(trial),
            **times_of(trial, trials[0], weak),
        }
        for trial in trials
    ]


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def write_csv(rows: list[Row], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns_of(rows))
        writer.writeheader()
        writer.writerows(rows)


def markdown(rows: list[Row]) -> str:
    """Without the phases, which would make it too wide."""

    def cell(name: str, value: float | None) -> str:
        if value is None:
            return ""
        if name == "value":
            return f"{value:.6g}"
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    names = [name for name in columns_of(rows) if not name.startswith(PHASE)]
    body = [[cell(name, row.get(name)) for name in names] for row in rows]
    lines = [names, ["--:"] * len(names), *body]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
