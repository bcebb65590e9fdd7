"""Content to what the networks read: the representations of the paper's Table 2."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from annotrust.core.arrays import Array, Floats, Ints
from annotrust.core.content import Content
from annotrust.core.errors import InputError, UnsupportedDataError
from annotrust.features import terms, tokenize
from annotrust.features.embedding import count_cuts, cut_warnings
from annotrust.features.encoders import encode
from annotrust.features.terms import Vocabulary
from annotrust.features.text import fit_vocabulary, read_texts
from annotrust.methods.neural.options import NeuralOptions
from annotrust.methods.neural.words import PADDING, known_words, pretrained_words

MAX_TERMS = 20_000
"""Each term costs a row of weights in every network."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """One row per item."""

    vectors: Floats | sparse.csr_array
    sequences: tuple[Ints, ...] = ()
    """For each text of an item, the words that the network is to read itself."""
    table: Floats | None = None
    n_words: int = 0
    """How many word vectors are to be learned, when there is no `table`."""
    warnings: tuple[str, ...] = ()

    def take(self, items: Ints) -> Inputs:
        sequences = tuple(words[items] for words in self.sequences)
        return replace(self, vectors=self.vectors[items], sequences=sequences)


class ContentReader:
    """Turns content into `Inputs`, and remembers in `arrays` how, to do the same to new items."""

    def __init__(self, method: NeuralOptions, arrays: Mapping[str, Array] | None = None) -> None:
        self.method, self.arrays = method, dict(arrays or {})
        self.fitting = arrays is None

    def read(self, content: Content, device: str | None = None) -> Inputs:
        tables = self._tables(content)
        texts = [tables.pop(kind) for kind in ("text", "text_pair") if kind in tables]
        if not texts:
            self._refuse_text_options()
            return Inputs(self._standardize(tables))
        if self.method.encoder is not None:
            return self._read_encoded(texts, tables, device)
        if self.method.representation == "tfidf":
            return self._read_terms(texts, tables)
        return self._read_words(texts, tables)

    def _read_encoded(
        self, texts: list[Array], tables: dict[str, Floats], device: str | None
    ) -> Inputs:
        encoder, prompt = str(self.method.encoder), self.method.encoder_prompt
        joined = np.concatenate(texts)
        vectors = encode(joined.tolist(), encoder, prompt=prompt, device=device)
        tables["encoded"] = np.hstack(np.split(vectors, len(texts)))
        cuts = count_cuts(Content(text=joined), encoder, prompt, device)
        return Inputs(self._standardize(tables), warnings=cut_warnings(cuts))

    def _read_terms(self, texts: list[Array], tables: dict[str, Floats]) -> Inputs:
        weights, overlap = read_texts(texts, self._vocabulary(lambda: fit_vocabulary(texts)))
        blocks = [weights]
        if overlap is not None:
            tables["overlap"] = overlap
        if tables:
            blocks.append(sparse.csr_array(self._standardize(tables)))
        return Inputs(sparse.hstack(blocks, format="csr", dtype=np.float32))

    def _read_words(self, texts: list[Array], tables: dict[str, Floats]) -> Inputs:
        joined = np.concatenate(texts)
        if self.method.word_vectors is None:
            found = terms.words(tokenize(joined))
            vocabulary = self._vocabulary(lambda: Vocabulary.fit(found, len(joined))).terms
            words, n_words = known_words(joined, vocabulary), len(vocabulary) + 1
        else:
            words, n_words = pretrained_words(joined, str(self.method.word_vectors)), 0
            if self.fitting and (words.sequences == PADDING).all():
                raise InputError(
                    f"{self.method.word_vectors} has no vector for any word of the texts. Use "
                    "vectors of their language, or leave word_vectors out to learn some."
                )
        if words.table is not None and self.method.representation == "mean":
            # Fixed vectors have a fixed mean, which need not be taken at every step.
            tables["mean"] = np.hstack(np.split(_mean(words.sequences, words.table), len(texts)))
            return Inputs(self._standardize(tables))
        table = words.table
        if table is not None:
            table = self._standardize({"words": table})
        vectors = self._standardize(tables) if tables else np.zeros((len(texts[0]), 0), np.float32)
        return Inputs(vectors, tuple(np.split(words.sequences, len(texts))), table, n_words)

    def _tables(self, content: Content) -> dict[str, Array]:
        """The kinds of content that the first call saw, with numeric columns in its order."""
        kinds = self.arrays.setdefault("kinds", np.array(list(content.parts()), dtype=str))
        names = self.arrays.setdefault("columns", np.array(content.number_names, dtype=str))
        return content.parts_like(kinds.tolist(), names.tolist())

    def _vocabulary(self, fit: Callable[[], Vocabulary]) -> Vocabulary:
        if "terms" not in self.arrays:
            every = fit()
            self.arrays |= {"terms": every.terms[:MAX_TERMS], "idf": every.idf[:MAX_TERMS]}
        return Vocabulary(self.arrays["terms"], self.arrays["idf"])

    def _standardize(self, tables: Mapping[str, Floats]) -> Floats:
        """The tables side by side, centred and scaled. A missing value sits at the centre."""
        blocks = []
        for name, table in tables.items():
            if f"{name}.scaling" not in self.arrays:
                self.arrays[f"{name}.scaling"] = _scaling(table)
            centre, scale = self.arrays[f"{name}.scaling"]
            if table.shape[1] != len(centre):
                raise InputError(
                    f"The model learned from vectors of {len(centre)} dimensions, but these have "
                    f"{table.shape[1]}. Embed new items the same way as the ones it was fitted on."
                )
            blocks.append(np.where(np.isfinite(table), (table - centre) / scale, 0))
        return np.hstack(blocks, dtype=np.float32)

    def _refuse_text_options(self) -> None:
        method = self.method
        if method.encoder or method.word_vectors or method.representation != "tfidf":
            raise UnsupportedDataError(
                "encoder, word_vectors and representation say how to read texts, but the items "
                "have none. Add a text column, or leave these options out."
            )


def _scaling(table: Floats) -> Floats:
    """Each column's centre and scale, for rows of about unit length as in TF-IDF.

    Longer rows outgrow the weight decay, and the networks then learn them by heart.
    """
    known = np.ma.masked_invalid(table)
    spread = known.std(axis=0).filled(0)
    shrink = np.sqrt(table.shape[1])
    return np.stack([known.mean(axis=0).filled(0), np.where(spread > 0, spread, 1) * shrink])


def _mean(sequences: Ints, table: Floats) -> Floats:
    text, place = np.nonzero(sequences != PADDING)
    share = 1 / np.bincount(text)[text]
    shape = (len(sequences), len(table))
    return sparse.csr_array((share, (text, sequences[text, place])), shape) @ table
