"""Images and texts to features on disk."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from otdist._arrays import Array, Arrays, Rows, dense
from otdist._collections import Collection, images_in, texts_in
from otdist._models import Encoder, load_encoder
from otdist._options import Progress
from otdist._saving import save

DEFAULT_MODELS = {
    "images": "facebook/dinov2-small",
    "texts": "sentence-transformers/all-MiniLM-L6-v2",
}
BATCH_SIZE = 32


class _Embedded(Rows):
    """The writer asks for a stretch of rows at a time, so the features are never all in memory."""

    def __init__(
        self, collection: Collection, encode: Encoder, batch_size: int, progress: Progress | None
    ) -> None:
        self._collection = collection
        self._encode = encode
        self._batch_size = batch_size
        self._progress = progress
        self._first = self._batch([0])
        self.shape = (len(collection.items), self._first.shape[1])
        self.dtype = np.dtype(np.float64 if self._first.dtype == np.float64 else np.float32)

    def _batch(self, rows: list[int]) -> NDArray[Any]:
        features = dense(self._encode([self._collection.load(row) for row in rows]))
        if features.shape[:1] != (len(rows),) or features.dtype.kind not in "biuf":
            raise ValueError(
                f"the model gave {features.dtype} of shape {features.shape} for {len(rows)} "
                f"{self._collection.kind}; return a row of numbers for each"
            )
        return features.reshape(len(rows), -1).copy()

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        out = np.empty((rows.stop - rows.start, self.shape[1]), self.dtype)
        if rows.start == 0:
            out[:1] = self._first
        # Texts of like length make batches with little padding.
        order = sorted(range(max(rows.start, 1), rows.stop), key=self._collection.size)
        for done in range(0, len(order), self._batch_size):
            batch = order[done : done + self._batch_size]
            features = self._batch(batch)
            if features.shape[1] != self.shape[1]:
                raise ValueError(
                    f"the model gave rows of {self.shape[1]} features, and then of "
                    f"{features.shape[1]}; return rows of one width"
                )
            out[np.array(batch) - rows.start] = features
            if self._progress is not None:
                left = len(order) - done - len(batch)
                self._progress("embedding", (rows.stop - left) / self.shape[0])
        return out


def _collection_at(source: Path, text: str | None, labels: str | None) -> Collection:
    if not source.is_dir():
        return texts_in(source, text, labels)
    if text is not None or labels is not None:
        raise ValueError(f"{source} is a folder of images, with no columns for --text or --labels")
    return images_in(source)


def embed(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    model: str | os.PathLike[str] | Encoder | None = None,
    *,
    name: str | None = None,
    text: str | None = None,
    labels: str | None = None,
    batch_size: int = BATCH_SIZE,
    device: str | None = None,
    shards: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Embeds a folder of images by class, or a table of texts, and writes it as `save` does.

    `model` is a Hugging Face model's name or folder, or a function from a list of RGB images or of
    texts to their rows. The files record its `name`, which a function needs. `text` and `labels`
    name a table's columns, and `labels=""` reads none. Returns `out`.
    """
    if batch_size < 1:
        raise ValueError(f"--batch-size must be at least 1, not {batch_size}")
    collection = _collection_at(Path(source), text, labels)
    if callable(model):
        if not name:
            raise ValueError("give the model a name=, so that it is not compared with another")
        encode = model
    else:
        where = os.fspath(model or DEFAULT_MODELS[collection.kind])
        name = name or (str(Path(where).resolve()) if Path(where).is_dir() else where)
        encode = load_encoder(collection.kind, where, device)
    arrays = [Array("features", _Embedded(collection, encode, batch_size, progress))]
    if collection.labels is not None:
        arrays.append(Array("labels", np.array(collection.labels, object), untyped=True))
    return save(Arrays(arrays, name), out, shards=shards)
