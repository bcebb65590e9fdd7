"""What is known about items besides their annotations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.errors import InputError, preview


@dataclass(frozen=True, eq=False, kw_only=True)
class Content:
    """One row per item, in the order of `Annotations.items`. A kind that is absent is None."""

    text: Array | None = None
    """Strings in an object array; empty for an item without a text."""
    text_pair: Array | None = None
    numbers: Floats | None = None
    """(n_items, n_features), NaN where missing."""
    number_names: tuple[str, ...] = ()
    embeddings: Floats | None = None
    """The user's own vectors: (n_items, n_dimensions), NaN where missing."""
    probabilities: Floats | None = None
    """The user's own out-of-sample predictions: (n_items, n_classes), NaN where missing."""
    image: Array | None = None
    """The path of each picture's file, or its name if none was found. Models need an encoder."""

    def __bool__(self) -> bool:
        return bool(self.parts())

    def parts(self) -> dict[str, Array]:
        """The kinds of content that are present, by the names that model files know them by."""
        parts = {"text": self.text, "text_pair": self.text_pair, "numbers": self.numbers}
        parts |= {"embeddings": self.embeddings, "probabilities": self.probabilities}
        return {name: part for name, part in parts.items() if part is not None}

    def held(self) -> dict[str, Array]:
        """The `parts`, and the images."""
        return self.parts() | ({} if self.image is None else {"image": self.image})

    def texts(self) -> list[Array]:
        """The columns of texts: none, one, or the two of pairs."""
        return [side for side in (self.text, self.text_pair) if side is not None]

    def parts_like(self, kinds: Sequence[str], number_names: Sequence[str]) -> dict[str, Array]:
        """The parts that a model learned from, with the numeric columns in its order."""
        parts = self.parts()
        missing = [kind for kind in kinds if kind not in (*parts, "numbers")]
        missing += [name for name in number_names if name not in self.number_names]
        if missing:
            raise InputError(
                f"The model learned from {preview(missing)}, which these items lack. "
                "Give new items the same columns as the ones it was fitted on."
            )
        if "numbers" in kinds:
            order = [self.number_names.index(name) for name in number_names]
            parts["numbers"] = parts["numbers"][:, order]
        return {kind: parts[kind] for kind in kinds}

    def take(self, rows: Ints) -> Content:
        """The content of the given items. Row -1 stands for an item without any."""
        taken = {name: part[rows] for name, part in self.held().items()}
        for part in taken.values():
            part[rows < 0] = "" if part.dtype == object else np.nan
        return replace(self, **taken)  # type: ignore[arg-type]
