"""Images in folders and texts in tables: the things that a model embeds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from otdist import _core

_IMAGE_SUFFIXES = {
    *(".avif", ".bmp", ".gif", ".heic", ".jfif", ".jp2", ".jpeg", ".jpg"),
    *(".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
_TEXT_COLUMNS = ("text", "sentence", "document", "content", "review")


@dataclass
class Collection:
    kind: Literal["images", "texts"]
    items: Sequence[Any]  # Paths or texts.
    labels: list[str] | None

    def load(self, row: int) -> Any:
        return _open_image(self.items[row]) if self.kind == "images" else self.items[row]

    def size(self, row: int) -> int:
        """What a batch is padded to."""
        return len(self.items[row]) if self.kind == "texts" else 0


def _open_image(path: Path) -> Any:
    """Upright and in RGB, as a viewer shows it."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(
            f"{path}: cannot be read as an image ({error}); replace or remove it"
        ) from None
    if image.mode == "F":
        raise ValueError(f"{path}: has real pixels of unknown range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Converting 16 bits would clip them, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _images_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise ValueError(f"{folder}: links to a folder above it; remove the link")
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if path.is_dir():
            yield from _images_under(path, above | {real})
        elif path.suffix.lower() in _IMAGE_SUFFIXES:
            yield path


def images_in(folder: Path) -> Collection:
    """An image's class is the path of its folder within `folder`."""
    paths = list(_images_under(folder))
    if not paths:
        raise ValueError(f"{folder}: holds no images; name a folder with one folder for each class")
    labels = [path.parent.relative_to(folder).as_posix() for path in paths]
    if set(labels) == {"."}:
        return Collection("images", paths, None)
    if "." in labels:
        raise ValueError(f"{paths[labels.index('.')]}: is in no class's folder; move or remove it")
    return Collection("images", paths, labels)


def _column(path: Path, keys: list[str], role: str, given: str | None, likely: list[str]) -> str:
    if given is not None:
        likely = [key for key in keys if key == given] or [
            key for key in keys if key.lower() == given.strip().lower()
        ]
    if len(likely) != 1:
        fault = f"has no column {given!r}" if given else f"does not show which column is the {role}"
        raise ValueError(f"{path}: {fault}; name one of {', '.join(map(repr, keys))} with --{role}")
    return likely[0]


def texts_in(path: Path, text: str | None, labels: str | None) -> Collection:
    """The table is read as `otdist` reads any other."""
    keys, usual_labels = _core.table_columns(os.fsencode(path))
    others = [key for key in keys if key not in usual_labels and key != labels]
    text = _column(
        path, keys, "text", text, [k for k in keys if k.lower() in _TEXT_COLUMNS] or others
    )
    others = [key for key in keys if key != text]
    texts = _core.read_column(os.fsencode(path), text)
    if not texts:
        raise ValueError(f"{path}: has no rows; check the program that wrote it")
    if labels == "" or (labels is None and not others):
        return Collection("texts", texts, None)
    labels = _column(path, keys, "labels", labels, usual_labels or others)
    return Collection("texts", texts, _core.read_column(os.fsencode(path), labels))
