"""Runs a scaling sweep, and writes its table and plots. docs/scaling.md explains them."""

import argparse
import os
import sys
from pathlib import Path

from launcher import Launcher, LaunchError
from plots import write_plots
from projection import Machine, projection_table
from sweep import Problem, run_sweep
from table import markdown, rows_of, write_csv


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def rank_counts(text: str) -> list[int]:
    return sorted({positive(word) for word in text.split(",")})


def add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="for the data, the runs, the table and the plots")
    parser.add_argument("--ranks", type=rank_counts, help="default: 1,2,4,... up to what fits")
    parser.add_argument("--threads", type=positive, help="per rank; default: 1, or SLURM's")
    parser.add_argument("--repeats", type=positive, default=1, help="the fastest run counts")
    parser.add_argument("--measure", default="otdd")
    parser.add_argument("--rows", type=positive, default=20_000, help="of each synthetic dataset")
    parser.add_argument("--width", type=positive, default=256)
    parser.add_argument("--classes", type=positive, default=20)
    parser.epilog = "Words after -- go to otdist. $OTDIST names the program."


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 scripts/scaling", description=__doc__)
    commands = parser.add_subparsers(dest="kind", required=True)
    strong = commands.add_parser("strong", help="one problem on ever more ranks")
    add_sweep(strong)
    strong.add_argument("--data", nargs=2, metavar=("A", "B"), help="in place of synthetic data")
    weak = commands.add_parser("weak", help="rows and classes grow with the root of the ranks")
    add_sweep(weak)
    weak.set_defaults(data=None)
    project = commands.add_parser("project", help="the model's times for a very large problem")
    for name, default in vars(Machine()).items():
        project.add_argument("--" + name.replace("_", "-"), type=type(default), default=default)
    return parser.parse_args(words)


def sweep(given: argparse.Namespace, options: list[str]) -> None:
    built = Path(__file__).parents[2] / "build/bin/otdist"
    program = os.environ.get("OTDIST", str(built) if built.exists() else "otdist")
    launcher = Launcher.here(program, given.threads)
    problem = Problem(given.measure, options, given.data, given.rows, given.width, given.classes)
    given.folder.mkdir(parents=True, exist_ok=True)
    ranks = given.ranks or launcher.doublings()
    weak = given.kind == "weak"
    rows = rows_of(run_sweep(problem, weak, ranks, given.repeats, launcher, given.folder), weak)
    write_csv(rows, given.folder / "table.csv")
    print(markdown(rows))
    write_plots(rows, weak, given.folder / "plots.svg")


def main(words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    given = parse(words[:end])
    if given.kind == "project":
        machine = Machine(**{name: getattr(given, name) for name in vars(Machine())})
        print(markdown(projection_table(machine)))
        return
    try:
        sweep(given, words[end + 1 :])
    except (LaunchError, OSError) as error:
        sys.exit(f"scaling: {error}")


main(sys.argv[1:])
