"""An encoder's view of items, added to their content."""

from collections import Counter
from dataclasses import replace

import numpy as np

from annotrust.core.content import Content
from annotrust.core.errors import UnsupportedDataError, plural
from annotrust.core.images import is_at_hand
from annotrust.features.encoders import cut_at, encode
from annotrust.features.image_encoders import encode_images, reads_images


def with_embeddings(
    content: Content, encoder: str, prompt: str | None, device: str | None
) -> Content:
    """Embed the texts or the images, beside any embeddings of the user's own."""
    texts, own = content.texts(), [] if content.embeddings is None else [content.embeddings]
    if content.image is not None and takes_images(content, encoder):
        vectors = [encode_images(list(content.image), encoder, device=device)]
        return replace(content, embeddings=np.hstack([*own, *vectors]))
    if not texts:
        raise UnsupportedDataError(
            f"The encoder {encoder} needs the items' texts or images, but there are none. Pass "
            "them as a column text or image of items (--items), or leave the encoder out."
        )
    vectors = [encode(list(text), encoder, prompt=prompt, device=device) for text in texts]
    if len(vectors) == 2:  # What matters in a pair is mostly how the two differ.
        vectors = [vectors[0], np.abs(vectors[0] - vectors[1])]
    return replace(content, embeddings=np.hstack([*own, *vectors]))


def takes_images(content: Content, encoder: str | None) -> bool:
    """Whether the encoder reads pictures. If items have texts too, the sort of model decides."""
    if encoder is None or content.image is None or not any(content.image):
        return False
    return not content.texts() or (any(map(is_at_hand, content.image)) and reads_images(encoder))


def unused_image_warnings(content: Content, encoder: str | None) -> tuple[str, ...]:
    if content.image is None or takes_images(content, encoder):
        return ()
    warning = (
        "The images were not used. To learn who is reliable on which, name a model for images as "
        "encoder (--encoder), such as facebook/dinov2-small."
    )
    return (warning,) * any(map(is_at_hand, content.image[:: len(content.image) // 100 + 1]))


def count_cuts(
    content: Content, encoder: str, prompt: str | None, device: str | None
) -> Counter[int]:
    """How many texts the encoder cuts at each number of tokens, with the whole ones under 0."""
    if takes_images(content, encoder):
        return Counter()
    texts = [text for column in content.texts() for text in column if text]
    return Counter(cut_at(texts, encoder, prompt=prompt, device=device))


def cut_warnings(cuts: Counter[int]) -> tuple[str, ...]:
    """What to tell the user about the counts of `count_cuts`."""
    return tuple(
        f"The encoder cut {count:,} of {plural(cuts.total(), 'text')} at {limit:,} tokens, and did "
        "not read the rest. If it matters, shorten the texts or use an encoder that reads more."
        for limit, count in sorted(cuts.items())
        if limit
    )
