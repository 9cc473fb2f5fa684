"""The parts of scripts/transfer whose faults would flatter its results."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts/transfer")
    return importlib.import_module


def test_sources_training_rows_and_test_rows_share_no_image(script):
    tasks = script("tasks")

    def numbered(first, rows, classes):
        # A turn leaves the middle pixel where it is.
        numbers = np.arange(first, first + rows, dtype=np.float32)
        return tasks.Task(np.tile(numbers[:, None, None], (3, 3)), (numbers % classes).astype(str))

    datasets = {"a": numbered(0, 9000, 10), "b": numbered(9000, 9000, 10)}
    targets, sources = tasks.deal(datasets, numbered(18000, 1200, 60), seed=0)
    held = np.concatenate([task.x[:, 1, 1] for target in targets.values() for task in target])
    assert len(set(held)) == 2 * (10 * tasks.SHOTS + tasks.TEST_ROWS)
    assert len(sources) == 13
    for source in sources:
        assert len(source.task.x) == tasks.SOURCE_ROWS
        assert not np.isin(source.task.x[:, 1, 1].round(), held).any()


def test_correlation_matches_scipy_with_ties_and_sources_left_out(script):
    correlation = script("correlation")
    random = np.random.default_rng(0)
    predictions, gains = random.integers(6, size=(2, 1, 1, 15)).astype(float)
    predictions[..., -3:] = -np.inf
    gains[..., :4] = np.nan
    expected = spearmanr(predictions[0, 0, 4:], gains[0, 0, 4:])[0]
    assert correlation.spearman(predictions, gains) == pytest.approx(expected)


def test_repeating_a_seed_is_no_evidence(script):
    correlation = script("correlation")
    once = np.random.default_rng(0).normal(size=(2, 1, 1, 15))
    assert correlation.p_value(*np.tile(once, (1, 3, 5, 1))) == correlation.p_value(*once) > 0.05
    assert correlation.p_value(once[0], once[0]) < 0.01
