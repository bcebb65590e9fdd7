"""Simulated annotators who draw boxes around animals, each with habits of their own."""

import numpy as np
import pandas as pd

from annotrust.core.boxes import MATCHING, PLACE, SIZE, Rectangles
from annotrust.core.regions import rows_of
from annotrust.simulate.crowds import Crowd
from annotrust.simulate.raters import check_design

CLASSES = np.array(["bird", "cat", "dog"], object)
IMAGE = np.array([640, 480])


def boxes(
    *,
    n_items: int = 300,
    n_annotators: int = 8,
    per_item: int = 3,
    n_objects: float = 3,
    seed: int = 0,
) -> Crowd:
    """Images with `n_objects` animals on average, each seen by `per_item` annotators.

    Annotators miss from 5% of the animals (the first) to 50% (the last). They also draw loosely,
    give the wrong class or draw where nothing is. `accuracy` is 1 for a box that is right.

    >>> crowd = annotrust.simulate.boxes(n_items=100)
    >>> result = annotrust.aggregate(crowd.annotations, items=crowd.items, answer="boxes")
    """
    check_design(n_items, n_annotators, per_item, seed)
    rng = np.random.default_rng(seed)
    misses = np.linspace(0.05, 0.5, n_annotators)
    looseness, confuses, invents = rng.uniform([0.02, 0, 0], [0.12, 0.15, 0.4], (n_annotators, 3)).T

    def scattered(counts: np.ndarray) -> Rectangles:
        owner = np.repeat(np.arange(len(counts)), counts)
        size = rng.uniform(0.15, 0.5, (len(owner), 2)) * IMAGE / max(n_objects, 3) ** 0.5
        corner = rng.random(size.shape) * (IMAGE - size)
        label = rng.integers(len(CLASSES), size=len(owner))
        return Rectangles.between(owner, np.hstack([corner, corner + size]), label)

    truth = scattered(rng.poisson(n_objects, n_items))
    item = np.repeat(np.arange(n_items), per_item)
    who = rng.random((n_items, n_annotators)).argsort()[:, :per_item].ravel()
    reading, row = rows_of(truth.item, item)
    is_seen = rng.random(len(row)) > misses[who[reading]]
    reading, true = reading[is_seen], truth.take(row[is_seen])
    noise = rng.normal(size=(len(reading), 4)).clip(-3, 3) * looseness[who[reading], None]
    corners = true.corners + noise * np.column_stack([true.width, true.height] * 2)
    label = (true.label + (rng.random(len(reading)) < confuses[who[reading]])) % len(CLASSES)
    drawn, false = Rectangles.between(reading, corners, label), scattered(rng.poisson(invents[who]))
    is_right = (drawn.iou(true) >= MATCHING) & (label == true.label)
    names = "p" + pd.Series(np.arange(1, n_items + 1)).astype(str)
    readings = pd.DataFrame({"item": names.array[item], "annotator": [f"a{j + 1}" for j in who]})
    answers = pd.concat(
        [_table(drawn).assign(accuracy=is_right * 1.0), _table(false).assign(accuracy=0.0)]
    )
    annotations = readings.join(answers).reset_index(drop=True)
    items = pd.DataFrame({"item": names})
    return Crowd(
        accuracy=annotations.pop("accuracy"),
        annotations=annotations,
        items=items.assign(**dict(zip(SIZE, IMAGE, strict=True))),
        gold=items.join(_table(truth)).reset_index(drop=True),
        topics=None,
    )


def _table(marks: Rectangles) -> pd.DataFrame:
    place = pd.DataFrame(np.column_stack(marks[1:5]).round(1), marks.item, PLACE)
    return place.assign(label=CLASSES[marks.label])
