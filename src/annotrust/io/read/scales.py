"""Whether classes are really the steps of a scale, or numbers."""

import numpy as np
import pandas as pd

from annotrust.core.annotations import Annotations
from annotrust.core.errors import preview
from annotrust.io.read.labels import class_key

CONTROLS = ("rating", "number")
"""Label Studio's tags that ask for a number."""
WORDS = (
    "strongly disagree, disagree, somewhat disagree, neither agree nor disagree, neutral, "
    "somewhat agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "very negative, negative, somewhat negative, neutral, somewhat positive, positive, "
    "very positive",
    "terrible, very bad, very poor, bad, poor, fair, ok, average, good, very good, excellent",
    "never, rarely, sometimes, often, usually, always",
    "none, very low, low, medium, moderate, high, very high",
)
"""Common scales, each from its lowest step to its highest."""
MIN_STEPS = 4
"""With fewer steps than this, the order adds little to what a confusion matrix learns."""
MIN_DISAGREEMENTS = 20
NEAR = 0.8
"""On a scale, two different answers to an item are at most this far apart, relative to chance."""


def looks_like_scale(data: Annotations) -> bool:
    """Numbers may be mere codes, unless they have decimals or annotators miss by little."""
    if data.source.control in CONTROLS or steps_in_words(data):
        return True
    numbers = pd.to_numeric(data.classes.map(class_key), errors="coerce").to_numpy(float)
    if data.n_classes < MIN_STEPS or not np.isfinite(numbers).all():
        return False
    if (numbers != numbers.round()).any():
        return True
    item, label = data.item[:100_000], data.label[:100_000]
    differs = (item[1:] == item[:-1]) & (label[1:] != label[:-1])
    first, second = numbers[label[1:][differs]], numbers[label[:-1][differs]]
    if len(first) < MIN_DISAGREEMENTS:
        return False
    # The mean square of the difference between two of these answers that differ, by chance.
    shares = np.unique(np.append(first, second), return_counts=True)[1] / (2 * len(first))
    chance = 2 * np.append(first, second).var() / (1 - shares @ shares)
    return bool(np.mean((first - second) ** 2) < NEAR**2 * chance)


def steps_in_words(data: Annotations) -> list[str]:
    """The classes from lowest to highest, if they are all words of one common scale."""
    if not MIN_STEPS <= data.n_classes <= 12:
        return []
    named = {class_key(name).replace("_", " "): str(name) for name in data.classes}
    scales = (words.split(", ") for words in WORDS)
    scale = next((scale for scale in scales if named.keys() <= set(scale)), [])
    return [named[word] for word in scale if word in named]


def scale_hints(data: Annotations) -> list[str]:
    if not looks_like_scale(data):
        return []
    steps = steps_in_words(data)
    order = f' and --order "{",".join(steps)}"' if steps else ""
    return [
        f"The labels {preview(steps or data.classes)} look like a scale, but were read as classes. "
        f'For a score per item, pass answer="rating" (--answer rating){order}.'
    ]
