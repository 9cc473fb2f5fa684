"""Times every measure beside the fastest of POT, GeomLoss, OTT-JAX and RegOT at equal accuracy.

    python scripts/benchmark build/bin/otdist FOLDER [--measures ...] [--rows ...] [--seed N]

Each cell is appended to a log in FOLDER when it ends, and a second run takes up the rest. The
table is printed last. It needs the otdist package, and those in requirements.txt.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

import ours
from cells import LABELLED, ROWS, UNLABELLED, Cell, cells_of, data_of
from problem import Problem
from race import MISSES, TOO_SLOW, race
from table import Record, line_of, table_of

# A peer is stopped at this many times the cell's target, but never before LEAST_PATIENCE seconds.
PATIENCE, LEAST_PATIENCE = 1.2, 2


def run_cell(cell: Cell, options: argparse.Namespace, smaller: Record | None) -> Record:
    sides = data_of(cell, options.seed)
    python, result = ours.through_python(cell, sides)
    files = ours.write_files(cell, sides, options.folder)
    mpirun = ["mpirun", "-np", str(len(os.sched_getaffinity(0)))]
    command, ranks = (
        ours.through_command(cell, [*launcher, options.otdist], files) for launcher in ([], mpirun)
    )
    limit = max(PATIENCE * cell.target * python, LEAST_PATIENCE)
    attempts = race(Problem(cell, sides, result), limit, smaller.attempts if smaller else [])
    return Record(cell, python, command, ranks, limit, attempts)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("otdist")
    parser.add_argument("folder", type=Path)
    measures = LABELLED + UNLABELLED
    parser.add_argument("--measures", nargs="+", choices=measures, default=measures)
    parser.add_argument("--rows", nargs="+", type=int, choices=ROWS, default=ROWS)
    parser.add_argument("--seed", type=int, default=0, help="of the data, and of the shapes")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(options.folder / "jax")
    os.environ["KEOPS_VERBOSE"] = os.environ["PYKEOPS_VERBOSE"] = "0"
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

    log = options.folder / f"cells-{options.seed}.jsonl"
    log.touch()
    done = {record.cell: record for record in map(Record.parse, log.read_text().splitlines())}
    cells = [cell for measure in options.measures for cell in cells_of(measure, options.seed)]
    cells = sorted((cell for cell in cells if cell.rows in options.rows), key=lambda c: c.rows)
    for cell in (cell for cell in cells if cell not in done):
        smaller = done.get(replace(cell, rows=ROWS[1])) if cell.rows == ROWS[2] else None
        done[cell] = run_cell(cell, options, smaller)
        with log.open("a") as file:
            print(json.dumps(asdict(done[cell])), file=file)
        print(line_of(done[cell]), file=sys.stderr)
        for attempt in done[cell].attempts:
            if attempt.failure not in ("", TOO_SLOW, MISSES):
                print(f"{attempt.peer} {attempt.method} {attempt.failure}", file=sys.stderr)
    print(table_of([done[cell] for cell in cells]))


if __name__ == "__main__":
    main()
