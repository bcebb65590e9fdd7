"""Items grouped by one of their columns, and units by their system or their prompt."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.core import ids
from annotrust.core.arrays import Ints, pair_codes
from annotrust.core.errors import SettingError, plural, preview
from annotrust.core.responses import Responses
from annotrust.io.read.columns import candidates

MAX_GROUPS = 1000
PAIR, SYSTEM = "pair", "system"


class Groups(NamedTuple):
    code: Ints
    names: pd.Index

    def members(self) -> dict[Any, Ints]:
        ends = np.bincount(self.code, minlength=len(self.names)).cumsum()[:-1]
        rows = np.split(np.argsort(self.code, kind="stable"), ends)
        return dict(zip(self.names, rows, strict=True))


def item_groups(data: Responses, by: Any, most: float = MAX_GROUPS) -> Groups:
    """Group the items by their value in a column. Those without a value are a group too."""
    if str(by) not in (columns := item_columns(data)):
        have = f"They have {preview(list(columns), 30)}." if columns else "They have no columns."
        raise SettingError(
            f"The items have no column {by!r}. {have} Add it to the table of items (--items), and "
            "aggregate again."
        )
    code, values = ids.encode(pd.Series(columns[str(by)]).replace("", None), str(by))
    if len(values) > most:
        raise SettingError(
            f"{by!r} has {plural(len(values), 'value')}, such as {preview(values[:3])}, and at "
            f"most {most:,} can be groups. Choose a column that many items share."
        )
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype(int)
    if (code >= 0).all():
        return Groups(code, values)
    return Groups(code % (len(values) + 1), pd.Index([*values, ids.BLANK], name=str(by)))


def item_columns(data: Responses) -> dict[str, Any]:
    content = data.content
    numbers = () if content.numbers is None else content.numbers.T
    texts = {} if content.text is None else {"text": content.text}
    return texts | dict(zip(content.number_names, numbers, strict=True)) | {**data.item_fields}


def unit_groups(data: Responses, by: Any) -> Groups:
    """`item_groups`, or where a unit has two sides, the units that have the same two items."""
    if not data.has_two_sides:
        return item_groups(data, by)
    check_pairs(data, by)
    sides = data.items_of(np.arange(data.n_units)).values()
    code = pair_codes(*sides)
    names = [data.items[side[np.unique(code, return_index=True)[1]]] for side in sides]
    return Groups(code, pd.MultiIndex.from_arrays(names, names=["first", "second"]))


def check_pairs(data: Responses, by: Any) -> None:
    if data.unit_prompt is None:
        raise SettingError(
            "These pairs are on no prompts. Name the column that has them with prompt= "
            "(--prompt-column) when you aggregate. Without one, the table of items has the scores."
        )
    if by not in (None, PAIR, SYSTEM):
        raise SettingError(f"Pairs are grouped by their two items ({PAIR!r}), and not by {by!r}.")


def prompt_column(data: Responses) -> str | None:
    """The column of the items that is called so, or else their text if most share theirs."""
    columns = item_columns(data)
    if named := candidates(columns, "prompt id"):
        return str(named[0])
    return "text" if "text" in columns and len({*columns["text"]}) <= data.n_items / 2 else None


def prompts_of(data: Responses, column: str | None) -> Ints:
    """Per unit, a number that it shares with the others on its prompt."""
    if data.unit_prompt is not None:
        return data.unit_prompt
    if column is None:
        return np.arange(data.n_units)
    code, names = item_groups(data, column, most=np.inf)
    return np.where(names[code] == ids.BLANK, len(names) + np.arange(len(code)), code)
