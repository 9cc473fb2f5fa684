"""Deals the datasets into source tasks and few-shot targets that share no image."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import rotate

SOURCE_ROWS = 1000
SHOTS = 10  # Labelled rows for each class of a target.
TEST_ROWS = 2000


class Task(NamedTuple):
    x: NDArray[np.float32]
    labels: NDArray[np.str_]

    def at(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> "Task":
        return Task(self.x[rows], self.labels[rows])


class Target(NamedTuple):
    train: Task
    test: Task


class Source(NamedTuple):
    dataset: str
    change: str
    task: Task


def split(dataset: Task, random: np.random.Generator) -> tuple[Target, Task]:
    """A target, and the rows that it leaves for sources."""
    dataset = dataset.at(random.permutation(len(dataset.labels)))
    is_shot = np.zeros(len(dataset.labels), bool)
    for label in np.unique(dataset.labels):
        is_shot[np.flatnonzero(dataset.labels == label)[:SHOTS]] = True
    rest = dataset.at(~is_shot)
    return Target(dataset.at(is_shot), rest.at(np.s_[:TEST_ROWS])), rest.at(np.s_[TEST_ROWS:])


def drawn(pool: Task, random: np.random.Generator) -> Task:
    """All sources have one size, since smaller samples lie farther from everything."""
    return pool.at(random.choice(len(pool.labels), SOURCE_ROWS, replace=False))


def of_classes(pool: Task, classes: NDArray[np.str_]) -> Task:
    return pool.at(np.isin(pool.labels, classes))


def turned(task: Task, degrees: float) -> Task:
    return Task(rotate(task.x, degrees, axes=(1, 2), reshape=False, order=1), task.labels)


def half_shuffled(task: Task, random: np.random.Generator) -> Task:
    labels = task.labels.copy()
    random.shuffle(labels[::2])
    return Task(task.x, labels)


def variants(pool: Task, random: np.random.Generator) -> dict[str, Task]:
    classes = np.unique(pool.labels)
    return {
        "unchanged": drawn(pool, random),
        "classes 0 to 4": drawn(of_classes(pool, classes[:5]), random),
        "classes 0 and 1": drawn(of_classes(pool, classes[:2]), random),
        "turned 30°": turned(drawn(pool, random), 30),
        "turned 90°": turned(drawn(pool, random), 90),
        "half the labels shuffled": half_shuffled(drawn(pool, random), random),
    }


def deal(
    datasets: dict[str, Task], alphabets: Task, seed: int
) -> tuple[dict[str, Target], list[Source]]:
    """A target and six sources from each dataset, and one source of characters."""
    random = np.random.default_rng(seed)
    targets, sources = {}, []
    for name, dataset in datasets.items():
        targets[name], pool = split(dataset, random)
        sources += [Source(name, change, task) for change, task in variants(pool, random).items()]
    characters = random.choice(np.unique(alphabets.labels), 50, replace=False)
    sources.append(Source("Omniglot", "50 characters", of_classes(alphabets, characters)))
    return targets, sources
