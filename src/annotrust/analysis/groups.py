"""Items grouped by one of their columns."""

from typing import Any

import numpy as np
import pandas as pd

from annotrust.core import ids
from annotrust.core.arrays import Ints
from annotrust.core.errors import SettingError, plural, preview
from annotrust.core.responses import Responses

MAX_GROUPS = 1000


def groups_of(data: Responses, by: Any) -> dict[Any, Ints]:
    """The items that have each value of the column `by`. Those without one are a group too."""
    numbers = data.content.numbers
    columns = (
        {} if numbers is None else dict(zip(data.content.number_names, numbers.T, strict=True))
    )
    columns |= dict(data.item_fields.items())
    if str(by) not in columns:
        have = (
            f"They have {preview(list(columns), 30)}." if columns else "They have no other columns."
        )
        raise SettingError(
            f"The items have no column {by!r}. {have} Add it to the table of items (--items), and "
            "aggregate again."
        )
    code, values = ids.encode(pd.Series(columns[str(by)]).replace("", None), str(by))
    if len(values) > MAX_GROUPS:
        raise SettingError(
            f"{by!r} has {plural(len(values), 'value')}, such as {preview(values[:3])}, and at "
            f"most {MAX_GROUPS:,} can be groups. Choose a column that many items share."
        )
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype(int)
    found = pd.Series(code).groupby(np.where(code < 0, len(values), code)).indices
    return {[*values, ids.BLANK][k]: items for k, items in found.items()}
