"""`FeatureSpace`: one fitted way to turn any items' content into vectors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import scipy

from annotrust.core.arrays import Array, Floats, row_blocks
from annotrust.core.content import Content
from annotrust.core.errors import InputError
from annotrust.core.threads import in_threads
from annotrust.features.numeric import KernelMap
from annotrust.features.terms import Vocabulary
from annotrust.features.text import fit_vocabulary, read_texts

N_DIMENSIONS = 32
SAMPLE_SIZE = 20_000
"""The main directions are found from at least this many items, and fewer than twice as many."""
_PREFIX = "features."

View: TypeAlias = "Floats | scipy.sparse.csr_array"


@dataclass(frozen=True, eq=False)
class Features:
    """The vectors of some items."""

    views: Mapping[str, View]
    """One matrix per kind of content, with rows of about unit length."""
    dense: Floats
    """A few dozen centred directions, rows of about unit length: what each item is about."""

    @cached_property
    def matrix(self) -> scipy.sparse.csr_array:
        """All the views side by side."""
        return _side_by_side(list(self.views.values()), len(self.dense))


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """TF-IDF for texts, and kernel features for numbers, embeddings and the overlap of pairs."""

    kinds: tuple[str, ...]
    number_names: tuple[str, ...]
    vocabulary: Vocabulary | None
    maps: Mapping[str, KernelMap]
    centre: Floats
    directions: Floats

    @classmethod
    def fit(cls, content: Content) -> tuple[FeatureSpace, Features]:
        """Learn a space from `content`, which has no labels in it, and place the items there."""
        texts = content.texts()
        vocabulary = fit_vocabulary(texts) if texts else None
        n_items, terms, tables = _unpack(content, vocabulary)
        maps = {
            name: KernelMap.fit(values, common_scale=name == "embeddings")
            for name, values in tables.items()
        }
        kinds = tuple(kind for kind in content.parts() if kind != "probabilities")
        space = cls(kinds, content.number_names, vocabulary, maps, np.zeros(0), np.zeros((0, 0)))
        views = space._views(terms, tables)
        subject = _subject(views, n_items)
        centre, directions = _principal_directions(subject)
        space = replace(space, centre=centre, directions=directions)
        return space, Features(views, space._project(subject))

    def transform(self, content: Content) -> Features:
        """Place new items, which need the kinds of content that `fit` saw."""
        n_items, terms, tables = _unpack(self._matching(content), self.vocabulary)
        views = self._views(terms, tables)
        return Features(views, self._project(_subject(views, n_items)))

    def arrays(self) -> dict[str, Array]:
        """The space as named arrays, for a saved model."""
        arrays = {
            "kinds": np.array(self.kinds, dtype=str),
            "number_names": np.array(self.number_names, dtype=str),
            "centre": self.centre,
            "directions": self.directions,
        }
        if self.vocabulary is not None:
            arrays |= {"terms": self.vocabulary.terms, "idf": self.vocabulary.idf}
        for name, kernel_map in self.maps.items():
            arrays |= kernel_map.arrays(name)
        return {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Array]) -> FeatureSpace:
        """The inverse of `arrays`. Other names in `saved` are ignored."""
        arrays = {k.removeprefix(_PREFIX): v for k, v in saved.items() if k.startswith(_PREFIX)}
        return cls(
            kinds=tuple(arrays["kinds"].tolist()),
            number_names=tuple(arrays["number_names"].tolist()),
            vocabulary=Vocabulary(arrays["terms"], arrays["idf"]) if "terms" in arrays else None,
            maps={
                name: KernelMap.from_arrays(arrays, name)
                for name in ("overlap", "numbers", "embeddings")
                if f"{name}.landmarks" in arrays
            },
            centre=arrays["centre"],
            directions=arrays["directions"],
        )

    def _matching(self, content: Content) -> Content:
        """The parts of `content` that this space knows, with numeric columns in its order."""
        parts = content.parts_like(self.kinds, self.number_names)
        if "embeddings" in self.kinds:
            found, known = parts["embeddings"].shape[1], len(self.maps["embeddings"].centre)
            if found != known:
                raise InputError(
                    f"The model learned from embeddings of {known} dimensions, but these have "
                    f"{found}. Embed new items the same way as the ones it was fitted on."
                )
        unknown = dict.fromkeys(set(content.parts()) - {*self.kinds, "probabilities"})
        return replace(content, **{**parts, **unknown})  # type: ignore[arg-type]

    def _views(self, terms: View | None, tables: Mapping[str, Floats]) -> dict[str, View]:
        views = {} if terms is None else {"terms": terms}
        return views | {name: self.maps[name].transform(tables[name]) for name in self.maps}

    def _project(self, subject: Sequence[View]) -> Floats:
        """Only the direction is kept, since a text's distance along it mostly tells its length."""
        parts = np.split(self.directions, np.cumsum([view.shape[1] for view in subject])[:-1])
        projected = np.tile(-self.centre @ self.directions, (subject[0].shape[0], 1))
        for view, directions in zip(subject, parts, strict=True):
            projected += _times(view, directions)
        lengths = np.sqrt(np.einsum("id,id->i", projected, projected))
        projected /= np.maximum(lengths, 1e-6)[:, None]
        return projected


def _unpack(
    content: Content, vocabulary: Vocabulary | None
) -> tuple[int, View | None, dict[str, Floats]]:
    """The number of items, the weights of their terms, and their tables of numbers by name."""
    terms, overlap = (None, None) if vocabulary is None else read_texts(content.texts(), vocabulary)
    tables = {"overlap": overlap, "numbers": content.numbers, "embeddings": content.embeddings}
    n_items = len(next(iter(content.parts().values())))
    return n_items, terms, {name: table for name, table in tables.items() if table is not None}


def _subject(views: Mapping[str, View], n_items: int) -> list[View]:
    """The views that tell what an item is about. Embeddings tell it better than terms."""
    about = [views[name] for name in ("embeddings", "terms") if name in views][:1]
    about += [views["numbers"]] if "numbers" in views else []
    return about or [np.zeros((n_items, 0))]


def _side_by_side(views: Sequence[View], n_items: int) -> scipy.sparse.csr_array:
    blocks = [scipy.sparse.csr_array(view) for view in (np.zeros((n_items, 0)), *views)]
    return scipy.sparse.hstack(blocks, format="csr")


def _principal_directions(subject: Sequence[View]) -> tuple[Floats, Floats]:
    """The mean row and the main directions around it, by subspace iteration on a sample."""
    step = subject[0].shape[0] // SAMPLE_SIZE
    sample = [view[::step] for view in subject] if step > 1 else subject
    matrix = sample[0] if len(sample) == 1 else _side_by_side(sample, sample[0].shape[0])
    n_items, n_features = matrix.shape
    centre = matrix.T @ np.full(n_items, 1 / n_items, matrix.dtype)
    count = min(N_DIMENSIONS, n_items, n_features)
    directions = np.random.default_rng(0).standard_normal((n_features, count)).astype(matrix.dtype)
    for _ in range(5):
        projected = _times(matrix, directions) - centre @ directions
        directions = _times(matrix.T, _left_singular_vectors(projected))
    return centre.astype(float), _left_singular_vectors(directions)


def _times(matrix: View, columns: Floats) -> Floats:
    """`matrix @ columns`. SciPy would multiply a sparse matrix on one core."""
    if not scipy.sparse.issparse(matrix):
        return matrix @ columns
    return np.hstack([*in_threads(matrix.__matmul__, np.array_split(columns, 4, axis=1))])


def _left_singular_vectors(tall: Floats) -> Floats:
    """The vectors that are more than rounding, strongest first. LAPACK would copy `tall` often."""
    gram = np.zeros((tall.shape[1],) * 2)
    for rows in row_blocks(*tall.shape):
        part = tall[rows].astype(float)
        gram += part.T @ part
    power, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(power > 1e-10 * power.max(initial=1e-2))[::-1]
    rotation = (axes[:, kept] / np.sqrt(power[kept])).astype(tall.dtype)
    return (tall @ rotation).astype(np.float32, copy=False)
