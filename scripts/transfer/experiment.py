"""Tests whether the measures predict the gain from fine-tuning. docs/transfer.md explains it."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from findings import Findings, correlations_table, gains_table
from images import read_idx, read_omniglot, read_usps
from network import fine_tuned_accuracy, new_body, outputs, pretrained
from predictors import on_features, on_pixels, shares_a_label
from tasks import Source, Target, Task, deal


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    idx = "the folder with t10k-images-idx3-ubyte.gz and t10k-labels-idx1-ubyte.gz"
    parser.add_argument("--mnist", type=Path, required=True, help=idx)
    parser.add_argument("--fashion", type=Path, required=True, help="the same for Fashion-MNIST")
    parser.add_argument("--usps", type=Path, required=True, help="usps.h5")
    parser.add_argument("--omniglot", type=Path, required=True, help="images_background_small1.zip")
    parser.add_argument("--seeds", type=int, default=5, help="default: 5")
    given = parser.parse_args()
    if given.seeds < 2:
        parser.error("--seeds must be at least 2")
    return given


def trial(source: Source, targets: dict[str, Target], seed: int) -> list[dict[str, float]]:
    """For each target, the accuracy after transfer and what the measures predicted."""
    body = pretrained(new_body(seed), source.task, seed)
    return [
        {"accuracy": fine_tuned_accuracy(body, target, seed)}
        | {"shares a label": shares_a_label(source.task, target.train)}
        | on_pixels(source.task, target.train)
        | on_features(outputs(body, source.task), outputs(body, target.train))
        for target in targets.values()
    ]


def run(datasets: dict[str, Task], alphabets: Task, seeds: int) -> Findings:
    baselines, trials = [], []
    for seed in range(seeds):
        print(f"seed {seed + 1} of {seeds}", file=sys.stderr)
        targets, sources = deal(datasets, alphabets, seed)
        baselines.append([fine_tuned_accuracy(new_body(seed), t, seed) for t in targets.values()])
        trials.append([trial(source, targets, seed) for source in sources])
    columns = {
        name: np.transpose([[[t[name] for t in row] for row in rows] for rows in trials], (2, 0, 1))
        for name in trials[0][0][0]
    }
    scratch = np.array(baselines).T
    gains = columns.pop("accuracy") - scratch[..., None]
    return Findings(list(targets), sources, scratch, gains, columns)


def main() -> None:
    given = parse()
    try:
        datasets = {
            "MNIST": read_idx(given.mnist, "digit"),
            "USPS": read_usps(given.usps),
            "Fashion": read_idx(given.fashion, "garment"),
        }
        alphabets = read_omniglot(given.omniglot)
    except OSError as error:
        sys.exit(f"transfer: {error}")
    torch.set_num_threads(1)
    found = run(datasets, alphabets, given.seeds)
    print(correlations_table(found), gains_table(found), sep="\n\n")


if __name__ == "__main__":
    main()
