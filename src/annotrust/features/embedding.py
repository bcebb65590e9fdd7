"""A sentence encoder's view of items, added to their content."""

from collections import Counter
from dataclasses import replace

import numpy as np

from annotrust.core.content import Content
from annotrust.core.errors import UnsupportedDataError, plural
from annotrust.features.encoders import cut_at, encode


def with_embeddings(
    content: Content, encoder: str, prompt: str | None, device: str | None
) -> Content:
    """Embed the texts, beside any embeddings of the user's own."""
    texts = content.texts()
    if not texts:
        raise UnsupportedDataError(
            f"The encoder {encoder} needs the items' texts, but there are none. Pass them as a "
            "text column of items (--items), or leave the encoder out."
        )
    vectors = [encode(list(text), encoder, prompt=prompt, device=device) for text in texts]
    if len(vectors) == 2:  # What matters in a pair is mostly how the two differ.
        vectors = [vectors[0], np.abs(vectors[0] - vectors[1])]
    own = [] if content.embeddings is None else [content.embeddings]
    return replace(content, embeddings=np.hstack([*own, *vectors]))


def count_cuts(
    content: Content, encoder: str, prompt: str | None, device: str | None
) -> Counter[int]:
    """How many texts the encoder cuts at each number of tokens, with the whole ones under 0."""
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
