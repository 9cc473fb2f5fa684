"""What the input tests share: one small dataset, and a way to see what otdist read."""

import numpy as np

# Eighths are exact in float16 and in decimal.
X = np.random.default_rng(1).integers(-40, 40, size=(24, 6)) / 8
Y = np.arange(24) % 3
NAMES = np.array(["oak", "chêne", "red maple"])[Y]


def converted(otdist, *words, **options):
    """The arrays that `convert` writes for a dataset."""
    otdist.result("convert", words[0], "out.h5", *words[1:], **options)
    return otdist.read("out.h5")[0]


def assert_reads(otdist, *words, features=X, labels=Y, **options):
    arrays = converted(otdist, *words, **options)
    np.testing.assert_array_equal(arrays["features"], features)
    assert arrays["labels"].tolist() == list(labels)


def assert_refuses(otdist, *words, mentions, **options):
    line = otdist.error("info", *words, **options)
    assert all(word in line for word in mentions), line
