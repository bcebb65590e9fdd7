"""From a model's raw beliefs to claims that hold on real data.

A model takes its annotators for independent, and can itself be wrong. So it is pooled with plainer
estimates and tempered. The numbers for that stand in `calibration.json`, which `make calibrate`
fits to public sets.
"""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats, scaled_in_place
from annotrust.stats.intervals import Z_90, Interval

FITTED: dict[str, dict[str, Any]] = json.loads(
    files(__package__).joinpath("calibration.json").read_bytes()
)
"""The fitted numbers, by kind of answer."""
REMOTE = 0.01
"""Tempering raises probabilities below this no further than it does this one. A thousand remote
classes would otherwise outweigh the likely one."""
SHARED_MARKS = 0.12
"""The correlation that is assumed between annotators who mark the same text or image."""


def pool(members: Iterable[Floats], weights: Iterable[Any], power: float) -> Floats:
    """Mix the members' probabilities, whose last axis is the outcome, and raise them to `power`."""
    mixed: Any = sum(weight * member for weight, member in zip(weights, members, strict=True))
    mixed = scaled_in_place(mixed)
    mixed *= (mixed + REMOTE) ** (power - 1)
    return scaled_in_place(mixed)


def tempering(lead: float, fade: float) -> float:
    """The power for a crowd with this lead over guessing. Among guessers it is near 0."""
    return float(max(lead, 1e-3) ** fade)


def damping(n_voices: Any) -> Floats:
    """How many of so many annotators' marks are worth one that is independent."""
    return 1 + SHARED_MARKS * np.maximum(n_voices - 1, 0)


def annotator_range(accuracy: Interval, exposure: Floats, has_camp: Any) -> Interval:
    """Widen annotators' intervals by the errors that a whole panel may share.

    `exposure` is 1 for someone who is checked against the same colleagues on every item, and
    falls as those colleagues vary or as gold checks them instead. Where some agree against the
    rest (`has_camp`), it may be as far off as the final labels can be.
    """
    middle, low, high = special.logit(np.clip(accuracy, 1e-9, 1 - 1e-9))
    # Shared errors pass for right answers, so without a camp the interval only reaches down.
    reaches = zip(FITTED["share"]["reach"], (FITTED["annotator"]["below"], 0), strict=True)
    below, above = (np.where(has_camp, *either) * exposure for either in reaches)
    ends = middle - np.hypot(middle - low, below), middle + np.hypot(high - middle, above)
    return Interval(accuracy.estimate, *special.expit(ends))


def share_range(right: float, size: float) -> Interval:
    """Where the share of right answers may lie, given a model's estimate of it among `size` cases.

    The answers do not show whether annotators share their errors or make them apart, so it reaches
    as far as the estimate is off on data of either sort.
    """
    # Few cases add their own luck. These are log odds and their variance, with halves added.
    counts = np.array([right, 1 - right]).clip(0) * size + 0.5
    reach = np.hypot(FITTED["share"]["reach"], Z_90 * np.sqrt(np.sum(1 / counts))) * [-1, 1]
    low, high = special.expit(np.log(counts[0] / counts[1]) + reach)
    return Interval(right, min(float(low), right), max(float(high), right))
