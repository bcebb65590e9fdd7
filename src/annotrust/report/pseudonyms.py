"""A result in which no annotator goes by their own id, for a report that others will read."""

import re
from dataclasses import replace
from hashlib import sha256
from typing import TypeVar

import numpy as np
import pandas as pd

from annotrust.analysis.groups import SYSTEM, prompt_column
from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Array
from annotrust.core.errors import plural, preview
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.source import Source
from annotrust.io.read.columns import mentions
from annotrust.report.fields import cell_text

T = TypeVar("T", bound=Outcome)


def pseudonyms_for(data: Responses) -> pd.Index:
    """`Annotator 1` and so on, shuffled by the annotations: the ids alone do not tell the order."""
    arrays = (getattr(data, name) for name in ("item", "annotator", *data.PER_ANSWER))
    seed = sha256(b"".join(_bytes_of(array) for array in arrays))
    numbers = np.random.default_rng(list(seed.digest())).permutation(data.n_annotators) + 1
    return pd.Index([f"Annotator {number}" for number in numbers], name="annotator")


def _bytes_of(array: Array) -> bytes:
    return bytes((pd.util.hash_array(array) if array.dtype == object else array).tobytes())


def with_pseudonyms(result: T) -> T:
    """The same findings under pseudonyms. Reasons are worded anew, so they use them too."""
    data, fit, source = result.data, result.fit, result.data.source
    quoted = [preview([annotator]) for annotator in data.annotators]
    kept = tuple(text for text in fit.warnings if not any(name in text for name in quoted))
    # A warning about reading can also name a file, a column or someone who gave no labels.
    withheld = len(data.warnings) + len(fit.warnings) - len(kept)
    notice = f"Left out {plural(withheld, 'warning')} that may name annotators. See summary.json."
    family = np.where(data.who.family == "", "", data.who.kin.astype(str)).astype(object)
    needed = [*dict.fromkeys([SYSTEM, prompt_column(data), *sum(data.design, ())])]
    data = replace(
        data,
        annotators=pseudonyms_for(data),
        roster=replace(data.who, annotators=pseudonyms_for(data), family=family),
        metadata={k: v for k, v in data.metadata.items() if k != "reason"},  # It may be signed.
        # An export's own fields may say who worked on an item.
        item_fields=_harmless(data, data.item_fields.filter(needed)),
        source=Source(format=source.format, unnamed=source.unnamed, question=source.question),
        warnings=(notice,) if withheld else (),
    )
    model = result.model.for_annotators(result.data.annotators)
    model = replace(model, annotators=data.annotators)
    return replace(result, data=data, fit=replace(fit, warnings=kept), model=model)


def for_reviewers(result: T) -> T:
    """The result under pseudonyms, with only those of the items' columns that name no annotator."""
    data, private = result.data, with_pseudonyms(result)
    content = data.content
    if content.numbers is not None:
        numbers = _harmless(data, pd.DataFrame(content.numbers, columns=content.number_names))
        content = replace(content, numbers=numbers.to_numpy(), number_names=tuple(numbers))
    fields = _harmless(data, data.item_fields)
    return replace(private, data=replace(private.data, item_fields=fields, content=content))


def _harmless(data: Responses, table: pd.DataFrame) -> pd.DataFrame:
    """The columns that name no annotator, by their title or in their cells."""
    names = {name.casefold() for name in as_text(data.annotators)}
    are_numbers = all(map(str.isdecimal, names))

    def names_someone(column: pd.Series) -> bool:
        cells = [] if pd.api.types.is_numeric_dtype(column) else column.dropna().unique()
        texts = {cell_text(cell).casefold() for cell in (column.name, *cells)}
        words = {word for text in texts for word in re.split(r"[\s,;:|/()]+", text)}
        words |= set(re.split(r"[\W_]+", str(column.name).casefold()))
        is_named = not are_numbers and bool((texts | words) & names)
        return is_named or mentions(column.name, "annotator")

    return table[[name for name in table if not names_someone(table[name])]]
