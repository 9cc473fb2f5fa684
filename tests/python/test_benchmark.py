import runpy
from pathlib import Path

import pytest

effort = runpy.run_path(str(Path(__file__).parents[2] / "scripts/benchmark/effort.py"))
EFFORTS = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128)


def search(miss_at, limit=1000):
    """Each unit of effort takes a second."""
    return effort["least_effort"](lambda k: effort["Trial"](k, k, miss_at(k)), EFFORTS, limit)


@pytest.mark.parametrize("enough", EFFORTS)
def test_a_peer_gets_the_least_effort_that_will_do(enough):
    assert search(lambda k: enough / k).effort == enough


def test_a_value_that_only_passes_by_is_not_reached():
    assert search(lambda k: 0.5 if k == 4 or k >= 45 else 2).effort == 45


def test_a_peer_out_of_time_reports_how_close_it_came():
    trial = search(lambda k: 100 / k, limit=20)
    assert (trial.effort, trial.passes) == (23, False)
