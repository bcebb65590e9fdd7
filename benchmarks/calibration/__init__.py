"""Fit the calibrator's numbers to the public sets, and score any set with its source left out."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from annotrust.stats.calibration import FITTED

LEFT_OUT = Path(__file__).with_name("left-out.json")
"""By source: those numbers that come out otherwise without it."""
SOURCES = {
    "cf": "weather",
    "weather": "weather",
    "sp": "sentiment-polarity",
    "zencrowd": "zencrowd",
    "relevance": "trec",
    "senators": "senators",
    "sonyc": "sonyc",
    "ms": "music-genre",
    "product": "product-matching",
}
"""Sets that share items are one source. These are found by the first word of their names."""


def source_of(name: str) -> str:
    """Of a set such as `labels/cf-amt`, or of a variant whose name goes on after a space."""
    own = name.rpartition("/")[2].split()[0].rstrip(",").removesuffix("-2")
    return SOURCES.get(own.split("-")[0], own)


@contextmanager
def using(numbers: dict) -> Iterator[None]:
    with mock.patch.dict(FITTED, {key: FITTED[key] | own for key, own in numbers.items()}):
        yield


def left_out(name: str):
    """Within this, results are calibrated as if the source of the named set were unknown."""
    return using(json.loads(LEFT_OUT.read_bytes()).get(source_of(name), {}))


def each_left_out(score: Callable, sets: dict) -> dict:
    """`score` of each of the named `sets`, with its source left out."""
    found = {}
    for name, each in sets.items():
        with left_out(name):
            found[name] = score(each)
    return found
