"""Help, and refusals before any data is read."""

import re

import pytest


def test_version(otdist):
    assert re.fullmatch(r"otdist \d+\.\d+\.\d+\n", otdist.run("--version").stdout)


def test_help_gives_defaults_and_examples(otdist):
    text = otdist.run("otdd", "--help").stdout
    assert re.search(r"--tolerance X .*\[0\.0001\]", text)
    assert "mpirun -np" in text


def test_help_keeps_each_option_apart_from_its_text(otdist):
    lines = re.findall(r"(?m)^  --.*", otdist.run("sotdd", "--help").stdout)
    assert "  --checkpoint-interval SECONDS" in lines
    assert [line for line in lines if not re.fullmatch(r"  \S+( [A-Z]+)?(  +\S.*)?", line)] == []


def test_help_lists_every_exit_status(otdist):
    statuses = otdist.run("--help").stdout.partition("Exit status:")[2]
    assert set(re.findall(r"\d+", statuses)) == {"0", "1", "2", "3", "75"}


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


def test_ranks_print_one_error_and_one_version(otdist):
    assert "--p" in otdist.error("otdd", "a.h5", "b.h5", "--p", "0", ranks=3)
    assert otdist.run("--version", ranks=2).stdout.count("otdist") == 1
