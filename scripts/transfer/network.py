"""A small convolutional network: a body that is transferred, and a new head for each task."""

import copy

import numpy as np
import torch
from tasks import Target, Task
from torch import nn

WIDTH = 64
BATCH = 50
SOURCE_STEPS = 400
TARGET_STEPS = 200  # By then training from scratch has nearly levelled off.


def new_body(seed: int) -> nn.Module:
    torch.manual_seed(seed)
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, WIDTH), nn.ReLU()),
    ).to(memory_format=torch.channels_last)


def inputs(task: Task) -> torch.Tensor:
    return torch.from_numpy(task.x).unsqueeze(1)


def trained(body: nn.Module, task: Task, steps: int, seed: int) -> nn.Sequential:
    """A copy of `body` and a new head, whose outputs are the task's classes in sorted order."""
    torch.manual_seed(seed)
    classes, numbers = np.unique(task.labels, return_inverse=True)
    x, y = inputs(task), torch.from_numpy(numbers)
    model = nn.Sequential(copy.deepcopy(body), nn.Linear(WIDTH, len(classes)))
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
    for _ in range(steps):
        batch = torch.randperm(len(y))[:BATCH]
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    return model


def pretrained(body: nn.Module, source: Task, seed: int) -> nn.Module:
    return trained(body, source, SOURCE_STEPS, seed)[0]


def outputs(model: nn.Module, task: Task) -> Task:
    with torch.no_grad():
        return Task(torch.cat([model(x) for x in inputs(task).split(BATCH)]).numpy(), task.labels)


def fine_tuned_accuracy(body: nn.Module, target: Target, seed: int) -> float:
    """In percent, on the test rows, which nothing else reads."""
    logits, truth = outputs(trained(body, target.train, TARGET_STEPS, seed), target.test)
    return 100 * float(np.mean(np.unique(target.train.labels)[logits.argmax(axis=1)] == truth))
