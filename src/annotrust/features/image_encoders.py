"""Image files to vectors with a pretrained model, each picture encoded only once."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from annotrust.core.errors import AnnotrustError, require
from annotrust.core.images import is_at_hand, open_image
from annotrust.features.encoder_cache import IMAGES, EncoderCache
from annotrust.features.encoders import Vectors, check_device, loading, once_each

SIDE = 1024
"""More than any model's processor keeps."""
BATCH_SIZE = 16


def encode_images(paths: Sequence[str], model: str, *, device: str | None = None) -> Vectors:
    """(n_paths, n_dimensions): unit vectors from a vision model of transformers.

    They are kept on disk by the file's content. An item without a path gets NaN.
    """
    keys = {path: _digest(path) for path in dict.fromkeys(paths) if path}
    files = {key: path for path, key in keys.items()}

    def run(chunk: list[str]) -> list[bytes]:
        batches = (chunk[k : k + BATCH_SIZE] for k in range(0, len(chunk), BATCH_SIZE))
        return [
            vector.astype("<f4").tobytes()
            for batch in batches
            for vector in _vectors([open_image(files[key], SIDE) for key in batch], model, device)
        ]

    rows = once_each(list(files), run, EncoderCache(model, None, IMAGES), "Encoding images")
    vectors = {key: np.frombuffer(row, "<f4") for key, row in zip(files, rows, strict=True)}
    blank = np.full_like(next(iter(vectors.values())), np.nan)
    return np.stack([vectors[keys[path]] if path else blank for path in paths])


@lru_cache
def reads_images(model: str) -> bool:
    try:
        _processor(model)
    except AnnotrustError:
        return False
    return True


def _digest(path: str) -> str:
    if not is_at_hand(path):
        open_image(path, SIDE)  # It says what is wrong.
    return blake2b(Path(path).read_bytes()).hexdigest()


def _library() -> Any:
    return require("transformers", extra="neural", purpose="An image encoder")


def _processor(model: str) -> Any:
    library = _library()
    with loading(model, "model for images"):
        return library.AutoImageProcessor.from_pretrained(model)


@lru_cache(maxsize=1)
def load_image_encoder(model: str, device: str | None) -> tuple[Any, Any]:
    import torch

    check_device(device := device or ("cuda" if torch.cuda.is_available() else "cpu"))
    processor = _processor(model)
    with loading(model, "model for images"):
        network = _library().AutoModel.from_pretrained(model)
    return processor, getattr(network, "vision_model", network).to(device).eval()


def _vectors(images: list[Any], model: str, device: str | None) -> Any:
    """A transformer's first token, since its pooling layer may be untrained, or a map's mean."""
    _library()
    import torch

    processor, network = load_image_encoder(model, device)
    pixels = processor(images=images, return_tensors="pt")["pixel_values"]
    with torch.inference_mode():
        states = network(pixel_values=pixels.to(next(network.parameters()))).last_hidden_state
    if states.ndim == 4:
        pooled = states.mean((2, 3))
    elif any(name.endswith(("cls_token", "class_embedding")) for name in network.state_dict()):
        pooled = states[:, 0]
    else:
        pooled = states.mean(1)
    return torch.nn.functional.normalize(pooled.float()).cpu().numpy()
