"""Hugging Face models as functions from a batch to its rows of features."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

Encoder: TypeAlias = Callable[[list[Any]], Any]


def text_encoder(name: str, device: str | None) -> Encoder:
    """With the pooling that the model declares, or else the mean over its tokens."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device=device)
    return lambda texts: model.encode(texts, batch_size=len(texts), show_progress_bar=False)


def image_encoder(name: str, device: str | None) -> Encoder:
    """The model's pooled output, or its class token where it was published without a pooler."""
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(name)
    model, loading = AutoModel.from_pretrained(name, output_loading_info=True)
    model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")).eval()
    # Missing weights are drawn at random, so each run would have a feature space of its own.
    missing = list(loading["missing_keys"])
    if any("pooler" not in key for key in missing):
        raise ValueError(f"{name}: lacks weights, such as {missing[0]}; choose another model")

    def encode(images: list[Any]) -> Any:
        pixels = processor(images=images, return_tensors="pt").to(model.device, model.dtype)
        with torch.inference_mode():
            output = getattr(model, "get_image_features", model)(**pixels)
        if isinstance(output, torch.Tensor):
            return output
        pooled = None if missing else getattr(output, "pooler_output", None)
        return output.last_hidden_state[:, 0] if pooled is None else pooled

    return encode


def load_encoder(kind: str, name: str, device: str | None) -> Encoder:
    try:
        return (image_encoder if kind == "images" else text_encoder)(name, device)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}; install otdist with its extra, otdist[embed]") from error
    except OSError as error:
        cause = str(error).strip().splitlines()[0]
        raise ValueError(f"{name}: cannot be loaded as a model for {kind}: {cause}") from error
