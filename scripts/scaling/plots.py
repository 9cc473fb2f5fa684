"""Draws a sweep's table."""

import sys
from pathlib import Path
from typing import Any

from table import PHASE, Row, columns_of

# A panel's title, its columns, and whether its values span decades.
PANELS = [
    ("Speed-up", ["speed-up"], True),
    ("Efficiency", ["efficiency", "share in MPI"], False),
    ("Load imbalance: busiest rank / mean", ["entry imbalance", "pair imbalance"], False),
    ("Work of the busiest rank", ["million entries", "label pairs"], True),
    ("Memory and traffic of the busiest rank", ["MB held", "MB sent"], True),
]


def draw_lines(axes: Any, rows: list[Row], names: list[str], logarithmic: bool) -> None:
    for name in names:
        if points := [(row["ranks"], row[name]) for row in rows if row.get(name)]:
            axes.plot(*zip(*points, strict=True), marker="o", label=name)
    axes.set_xscale("log", base=2)
    axes.set_xticks([row["ranks"] for row in rows], [str(row["ranks"]) for row in rows])
    if logarithmic and axes.lines:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)


def draw_phases(axes: Any, timed: list[Row]) -> None:
    below = [0.0] * len(timed)
    for name in columns_of(timed):
        if name.startswith(PHASE):
            seconds = [row.get(name) or 0 for row in timed]
            label = name.removeprefix(PHASE).replace("_", " ")
            axes.bar([str(row["ranks"]) for row in timed], seconds, bottom=below, label=label)
            below = [sum(pair) for pair in zip(below, seconds, strict=True)]
    axes.set_title("Seconds by phase, on the slowest rank")


def write_plots(rows: list[Row], weak: bool, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        sys.exit("scaling: the table is written, but the plots need matplotlib")
    figure = Figure(figsize=(14, 8), layout="constrained")
    figure.suptitle("Weak scaling" if weak else "Strong scaling")
    panels = list(figure.subplots(2, 3).flat)
    timed = [row for row in rows if "seconds" in row]
    draw_phases(panels[2], timed)
    for axes, (title, names, logarithmic) in zip(panels[:2] + panels[3:], PANELS, strict=True):
        draw_lines(axes, rows, names, logarithmic)
        axes.set_title(title)
    ranks = [row["ranks"] or 1 for row in timed]
    panels[0].plot(ranks, [count / ranks[0] for count in ranks], ":", color="grey", label="ideal")
    for axes in panels:
        axes.set_xlabel("ranks")
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
    figure.savefig(path)
