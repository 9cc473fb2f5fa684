"""The experiment's outcome, and its two Markdown tables."""

from dataclasses import dataclass

import numpy as np
from correlation import (
    Floats,
    from_other_seeds,
    gain_of_first_choice,
    interval,
    p_value,
    spearman,
)
from tasks import Source


@dataclass
class Findings:
    targets: list[str]
    sources: list[Source]
    scratch: Floats  # Accuracy in percent, by target and seed.
    gains: Floats  # Points over that, by target, seed and source.
    predictions: dict[str, Floats]  # Shaped like the gains.


def table(head: list[str], body: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(head) - 1)
    return "\n".join("| " + " | ".join(line) + " |" for line in [head, rule, *body])


def gains_table(found: Findings) -> str:
    def cells(by_target: Floats) -> list[str]:
        return [f"{seeds.mean():.1f} ± {seeds.std(ddof=1):.1f}" for seeds in by_target]

    body = [["accuracy from scratch", *cells(found.scratch)]]
    for i, source in enumerate(found.sources):
        body.append([f"{source.dataset}, {source.change}", *cells(found.gains[..., i])])
    body.append(["a source at random", *cells(found.gains.mean(axis=-1))])
    return table(["source", *found.targets], body)


def correlations_table(found: Findings) -> str:
    gains = found.gains
    own = np.array([[[s.dataset == target for s in found.sources]] for target in found.targets])

    def summary(predictions: Floats, gains: Floats) -> str:
        low, high = interval(predictions, gains)
        return f"{spearman(predictions, gains):.2f} ({low:.2f} to {high:.2f})"

    def cells(predictions: Floats) -> list[str]:
        return [
            summary(predictions, gains),
            f"{p_value(predictions, gains):.3f}",
            *(f"{spearman(*pair):.2f}" for pair in zip(predictions, gains, strict=True)),
            summary(predictions, np.where(own, np.nan, gains)),
            f"{gain_of_first_choice(predictions, gains):.1f}",
        ]

    rows = sorted(found.predictions.items(), key=lambda row: -spearman(row[1], gains))
    rows.append(("gains on the other seeds", from_other_seeds(gains)))
    head = ["measure", "all sources", "p", *found.targets, "other datasets only", "first choice"]
    return table(head, [[name, *cells(predictions)] for name, predictions in rows])
