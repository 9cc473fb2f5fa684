"""Reads the public datasets as 16 x 16 images, bright on dark, with pixels from 0 to 1."""

import gzip
import zipfile
from pathlib import Path, PurePosixPath

import h5py
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tasks import Task

SIDE = 16


def shrunk(pixels: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def distinct(images: list[NDArray[np.float32]], labels: list[str]) -> Task:
    """Without repeated images, which could land both in a source and among the test rows."""
    task = Task(np.array([shrunk(image) for image in images]), np.array(labels))
    return task.at(np.unique(task.x, axis=0, return_index=True)[1])


def read_idx(folder: Path, kind: str) -> Task:
    """The test set of MNIST or Fashion-MNIST. Class 3 is named "KIND 3"."""

    def read(name: str, header: int) -> NDArray[np.uint8]:
        content = gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    images = read("images-idx3", 16).reshape(-1, 28, 28).astype(np.float32) / np.float32(255)
    return distinct(list(images), [f"{kind} {label}" for label in read("labels-idx1", 8)])


def read_usps(path: Path) -> Task:
    with h5py.File(path) as file:
        parts = file["train"], file["test"]
        images = [row.reshape(SIDE, SIDE) for part in parts for row in part["data"][:]]
        labels = [f"digit {label}" for part in parts for label in part["target"][:]]
    return distinct(images, labels)


def read_omniglot(path: Path) -> Task:
    """A zip of black-on-white drawings, with a folder for each character."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".png")]
        paper = [np.asarray(Image.open(archive.open(name)), np.float32) for name in names]
    labels = [str(PurePosixPath(name).parent) for name in names]
    return distinct([1 - pixels for pixels in paper], labels)
