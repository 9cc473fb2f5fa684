"""How well predictions rank the gains. Arrays are by target, seed and source."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Floats = NDArray[np.float64]

DRAWS = 999


def unit_ranks(values: Floats) -> Floats:
    """Centred ranks of length 1. Sources that are NaN, or all tied, get 0."""
    ranks = rankdata(values, axis=-1, nan_policy="omit")
    centred = np.nan_to_num(ranks - np.nanmean(ranks, axis=-1, keepdims=True))
    lengths = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.asarray(centred / np.where(lengths > 0, lengths, 1))


def spearman(predictions: Floats, gains: Floats) -> float:
    """The mean over targets and seeds. A source whose gain is NaN is left out."""
    predictions = np.where(np.isnan(gains), np.nan, predictions)
    return float((unit_ranks(predictions) * unit_ranks(gains)).sum(axis=-1).mean())


def interval(predictions: Floats, gains: Floats) -> Floats:
    """The middle 95% of `spearman` when both seeds and sources are drawn with replacement."""
    random = np.random.default_rng(0)
    _, seeds, sources = gains.shape

    def resampled() -> float:
        seed, source = (
            random.integers(seeds, size=(seeds, 1)),
            random.integers(sources, size=sources),
        )
        return spearman(predictions[:, seed, source], gains[:, seed, source])

    return np.percentile([resampled() for _ in range(DRAWS)], [2.5, 97.5])


def p_value(predictions: Floats, gains: Floats) -> float:
    """One-sided. A shuffle of the sources applies to all targets and seeds, which share them."""
    random = np.random.default_rng(0)
    products = np.einsum("tsi,tsj->ij", unit_ranks(predictions), unit_ranks(gains))
    shuffled = np.array([random.permutation(products).trace() for _ in range(DRAWS)])
    as_good = shuffled >= products.trace() - 1e-9  # Rounding must not break a tie.
    return (1 + int(as_good.sum())) / (1 + DRAWS)


def gain_of_first_choice(predictions: Floats, gains: Floats) -> float:
    """Sources that tie for first count alike."""
    is_first = predictions == predictions.max(axis=-1, keepdims=True)
    return float(gains.mean(axis=-1, where=is_first).mean())


def from_other_seeds(gains: Floats) -> Floats:
    """What trying every source predicts: the mark that noise in the gains leaves within reach."""
    return np.asarray((gains.sum(axis=1, keepdims=True) - gains) / (gains.shape[1] - 1))
