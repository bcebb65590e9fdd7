"""A result in which no annotator goes by their own id, for a report that others will read."""

from dataclasses import replace
from hashlib import sha256
from typing import TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import plural, preview
from annotrust.core.responses import Responses
from annotrust.core.source import Source

T = TypeVar("T", bound=Outcome)


def pseudonyms_for(data: Responses) -> pd.Index:
    """`Annotator 1` and so on, shuffled by the annotations: the ids alone do not tell the order."""
    arrays = (getattr(data, name) for name in ("item", "annotator", *data.PER_ANSWER))
    seed = sha256(b"".join(array.tobytes() for array in arrays))
    numbers = np.random.default_rng(list(seed.digest())).permutation(data.n_annotators) + 1
    return pd.Index([f"Annotator {number}" for number in numbers], name="annotator")


def with_pseudonyms(result: T) -> T:
    """The same findings under pseudonyms. Reasons are worded anew, so they use them too."""
    data, fit = result.data, result.fit
    quoted = [preview([annotator]) for annotator in data.annotators]
    kept = tuple(text for text in fit.warnings if not any(name in text for name in quoted))
    # A warning about reading can also name a file, a column or someone who gave no labels.
    withheld = len(data.warnings) + len(fit.warnings) - len(kept)
    notice = f"Left out {plural(withheld, 'warning')} that may name annotators. See summary.json."
    data = replace(
        data,
        annotators=pseudonyms_for(data),
        item_fields=pd.DataFrame(),  # An export's own fields may say who worked on an item.
        source=Source(format=data.source.format, unnamed=data.source.unnamed),
        warnings=(notice,) if withheld else (),
    )
    model = result.model.for_annotators(result.data.annotators)
    model = replace(model, annotators=data.annotators)
    return replace(result, data=data, fit=replace(fit, warnings=kept), model=model)
