"""A cell's times, and the Markdown table of them."""

import json
import math
from dataclasses import dataclass

from cells import Cell
from race import TOO_SLOW, Attempt

HEADER = """\
| measure | rows | data | Python | command | mpirun | fastest peer | its time | ratio |
|---|--:|---|--:|--:|--:|---|--:|--:|"""


@dataclass
class Record:
    cell: Cell
    python: float
    command: float
    mpirun: float
    limit: float  # At which the peers were stopped.
    attempts: list[Attempt]  # Fastest first.

    @staticmethod
    def parse(line: str) -> "Record":
        fields = json.loads(line)
        attempts = [Attempt(**attempt) for attempt in fields["attempts"]]
        return Record(**{**fields, "cell": Cell(**fields["cell"]), "attempts": attempts})

    @property
    def reached(self) -> bool:
        return math.isfinite(self.attempts[0].seconds)

    @property
    def ratio(self) -> float:
        """Unless a peer reached the value, that at which they were stopped."""
        return (self.attempts[0].seconds if self.reached else self.limit) / self.python


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}".rstrip(".")


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def line_of(record: Record) -> str:
    cell, best = record.cell, record.attempts[0]
    if record.reached:
        peer = [f"{best.peer} {best.method}", duration(best.seconds), figure(record.ratio)]
    elif any(attempt.failure == TOO_SLOW for attempt in record.attempts):
        peer = ["all stopped", f"> {duration(record.limit)}", f"> {figure(record.ratio)}"]
    else:
        peer = [f"none can: {best.peer} {best.method} {best.failure}", "", ""]
    if peer[2] and record.ratio < cell.target:
        peer[2] = f"**{peer[2]}**"
    times = map(duration, (record.python, record.command, record.mpirun))
    return (
        "| " + " | ".join([f"`{cell.measure}`", f"{cell.rows:,}", cell.shape, *times, *peer]) + " |"
    )


def table_of(records: list[Record]) -> str:
    """Cells that a peer finished come first, from the farthest below their target."""
    ordered = sorted(records, key=lambda r: (not r.reached, r.ratio / r.cell.target))
    return "\n".join([HEADER, *map(line_of, ordered)])
