"""Simulated crowds of any size, written to files by a process of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from annotrust import simulate
from annotrust.core.arrays import row_blocks
from annotrust.io.write.tables import write_table

N_WORDS, TELLING_WORDS = 50_000, 3
PART_ROWS = 1_000_000


@dataclass(frozen=True)
class Size:
    n_annotations: int
    n_annotators: int = 1_000
    n_classes: int = 5
    labels_per_item: int = 5
    words: int = 0
    """In each text, if there are texts."""
    pairs: bool = False
    attention_check: bool = False
    """Whether there is one more item, which everyone answered."""


def texts(n_items: int, words: int, pairs: bool = False) -> Size:
    return Size(3 * n_items, labels_per_item=3, words=words, pairs=pairs)


def draw(size: Size, seed: int = 0) -> simulate.Crowd:
    return simulate.crowd(
        "plain",
        size.n_annotators,
        n_items=size.n_annotations // size.labels_per_item,
        n_classes=size.n_classes,
        labels_per_item=size.labels_per_item,
        seed=seed,
    )


def write_csv(size: Size, folder: Path) -> None:
    """`annotations.csv` in random order, `gold.csv`, and `items.csv` if there are texts."""
    crowd = draw(size)
    folder.mkdir()
    rows = crowd.annotations
    if size.attention_check:
        everyone = rows.drop_duplicates("annotator")
        label = everyone["label"].where(np.arange(len(everyone)) % 20 == 0, rows["label"].min())
        rows = pd.concat([rows, everyone.assign(item="check", label=label)])
    write_table(folder / "annotations.csv", rows.sample(frac=1, random_state=0))
    write_table(folder / "gold.csv", crowd.gold)
    if size.words:
        write_table(folder / "items.csv", texts_for(crowd.gold, size))


def write_parquet(size: Size, folder: Path) -> None:
    """Annotations in parts, with the same annotators in each; and the gold of the first part."""
    (folder / "annotations").mkdir(parents=True)
    for part in range(size.n_annotations // PART_ROWS):
        crowd = draw(Size(PART_ROWS, size.n_annotators, size.n_classes), seed=part)
        rows = crowd.annotations.assign(item=f"{part}-" + crowd.annotations["item"])
        write_table(folder / "annotations" / f"{part}.parquet", rows)
        if part == 0:
            write_table(folder / "gold.csv", crowd.gold.assign(item="0-" + crowd.gold["item"]))


def texts_for(gold: pd.DataFrame, size: Size) -> Iterator[pd.DataFrame]:
    """Made-up words with Zipf's frequencies. A few in each text are typical of its class."""
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (N_WORDS, 6))
    vocabulary = np.array(["".join(word) for word in letters], dtype=object)
    frequency = 1 / np.arange(1, N_WORDS + 1)
    classes = pd.factorize(gold["label"], sort=True)[0]

    def write(truth: np.ndarray) -> list[str]:
        words = rng.choice(N_WORDS, (len(truth), size.words), p=frequency / frequency.sum())
        telling = rng.random(words.shape) < TELLING_WORDS / size.words
        words = (words + telling * 1000 * (1 + truth[:, None])) % N_WORDS
        return [" ".join(text) for text in vocabulary[words]]

    for rows in row_blocks(len(gold), size.words):
        columns = ["text", "text_pair"][: 1 + size.pairs]
        yield gold[["item"]][rows].assign(**{name: write(classes[rows]) for name in columns})
