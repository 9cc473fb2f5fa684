"""Help, and refusals before any data is read."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_version(otdist):
    assert re.fullmatch(r"otdist \d+\.\d+\.\d+\n", otdist.run("--version").stdout)


def test_help_gives_defaults_and_examples(otdist):
    text = otdist.run("otdd", "--help").stdout
    assert re.search(r"--tolerance X .*\[0\.0001\]", text)
    assert "mpirun -np" in text


def test_the_docs_name_every_option_of_every_command(otdist):
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^  ([a-z][a-z-]+)\b", otdist.run("--help").stdout, re.MULTILINE)
    assert "otdd" in commands
    for command in commands:
        options = re.findall(r"^  (--[a-z-]+)", otdist.run(command, "-h").stdout, re.MULTILINE)
        assert options
        assert [name for name in options if not re.search(f"{name}(?![a-z-])", docs)] == []


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("", "--help"),
        ("otd x y", "otdd"),
        ("otdd x", "A B"),
        ("otdd x y z", "quotes"),
        ("otdd x y --eps 1", "does not use --eps"),
        ("sinkhorn x y --inner=exact", "sinkhorn does not use --inner"),
        ("otdd x y --inner means --sqrt eigen", "--inner gaussian"),
        ("otdd x y --outer exact --no-debias", "--outer sinkhorn"),
        ("otdd x y --seed 1", "--seed is used only with"),
        ("otdd x y --p", "--p"),
        ("otdd x y --p 1 --p 2", "--p"),
        ("otdd x y --p 0.5", "--p must be at least 1"),
        ("otdd x y --epsilon -1", "--epsilon must be above 0"),
        ("otdd x y --no-debias=false", "no-debias"),
        ("otdd x y --threads 0", "--threads"),
        ("otdd x y --memory lots", "--memory"),
    ],
)
def test_bad_usage_is_refused_before_the_missing_files(otdist, line, mention):
    assert mention in otdist.error(*line.split())


def test_ranks_print_one_error_and_one_help(otdist):
    assert "--p" in otdist.error("otdd", "a.h5", "b.h5", "--p", "0", ranks=3)
    assert otdist.run("--version", ranks=2).stdout.count("otdist") == 1
