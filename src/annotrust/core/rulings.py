"""`Rulings`: what people decided, and which known answers were chosen at random."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array

SAMPLE, DOUBT = "sample", "doubt"
"""The purposes for which a unit is reviewed: to measure the result, or to mend its answer."""


def no_ids() -> pd.Index:
    return pd.Index([], dtype=object)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rulings:
    """Final answers. They are kept by id, and so hold for any subset of the units."""

    units: pd.Index = field(default_factory=no_ids)
    values: Array = field(default_factory=lambda: np.zeros(0, dtype=int))
    """The answer for each of `units`, in the form of the data's gold."""
    sample: pd.Index = field(default_factory=no_ids)
    """The units that were drawn at random. After a fit, it includes gold that passed for that."""
    n_skipped: int = 0
    """How many more were drawn and got no answer, once those have been taken out of `sample`."""
    alerts: tuple[str, ...] = ()
    """Sentences on known answers that were not what they were passed as."""
