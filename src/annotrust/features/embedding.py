"""A sentence encoder's view of items, added to their content."""

from dataclasses import replace

import numpy as np

from annotrust.core.content import Content
from annotrust.core.errors import UnsupportedDataError
from annotrust.features.encoders import encode


def with_embeddings(content: Content, encoder: str, device: str | None) -> Content:
    """Embed the texts, beside any embeddings of the user's own."""
    texts = [text for text in (content.text, content.text_pair) if text is not None]
    if not texts:
        raise UnsupportedDataError(
            f"The encoder {encoder} needs the items' texts, but there are none. Pass them as a "
            "text column of items (--items), or leave the encoder out."
        )
    vectors = [encode(list(text), encoder, device=device) for text in texts]
    if len(vectors) == 2:  # What matters in a pair is mostly how the two differ.
        vectors = [vectors[0], np.abs(vectors[0] - vectors[1])]
    own = [] if content.embeddings is None else [content.embeddings]
    return replace(content, embeddings=np.hstack([*own, *vectors]))
