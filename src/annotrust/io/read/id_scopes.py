"""Ids that hold only within their batch, as where every export begins with `frame_0`.

Such items are named `batch/id`, and `Source.id_prefixes` has those batches.
"""

import numpy as np
import pandas as pd

from annotrust.core.errors import InputError, preview
from annotrust.core.ids import as_text, locate
from annotrust.core.images import bare
from annotrust.core.responses import Responses
from annotrust.io.read.options import ITEM_IDS, ReadOptions

ID_WAYS = [{"item_ids": way} for way in ITEM_IDS]
WHICH_IDS = (
    "Ids are shared if each means the same item everywhere, and per-batch if each batch numbers "
    "its own. --batch NAME says which batch a file belongs to."
)


def id_columns(rows: pd.DataFrame) -> list[str]:
    """Where two items are compared on prompts, it is those that a batch has of its own."""
    has_prompts = "prompt" in rows and rows["prompt"].notna().any()
    return ["prompt"] if has_prompts else [*rows.filter(["item", "right"])]


def ids_in(rows: pd.DataFrame) -> pd.Index:
    ids = pd.concat(rows[column].drop_duplicates().astype(object) for column in id_columns(rows))
    return as_text(pd.Index(ids.dropna().unique()))


def ids_of(data: Responses) -> pd.Index:
    prompts = data.id_columns(np.arange(data.n_units)) if data.unit_prompt is not None else {}
    return as_text(prompts.get("prompt", data.items).unique())


def batches_with(ids: pd.Index, data: Responses) -> list[str]:
    """The batches of `data` that have any of these ids, from the latest."""
    known = ids_of(data)
    batches = data.source.id_prefixes or ()
    return [own for own in batches[::-1] if (f"{own}/" + ids).isin(known).any()]


def as_named_in(data: Responses, rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Rows about items, such as gold, may have the ids that their batch was given with."""
    project = data if len(data) or options.earlier is None else options.earlier
    rows = _in_its_batch(project, rows, options)
    return with_endings_of(project.items, rows) if project.SHOWS_ITEM else rows


def with_endings_of(known: pd.Index, rows: pd.DataFrame) -> pd.DataFrame:
    """A picture is the same with its ending and without, unless two have the rest in common."""
    ids, known = ids_in(rows), as_text(known)
    if (ids := ids[~ids.isin(known)]).empty or known.empty:
        return rows
    names = pd.Series(known, known.map(bare))
    found = names[~names.index.duplicated(keep=False)].reindex(stems := ids.map(bare)).to_numpy()
    is_match = pd.notna(found) & ((stems == ids) | ((stems == found) & ~stems.duplicated(False)))
    return _renamed(rows, ["item"], ids[is_match], pd.Index(found[is_match]))


def _in_its_batch(project: Responses, rows: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    batches = project.source.id_prefixes or ()
    if not batches or rows.empty or (options.item_ids == "shared" and options.batch is None):
        return rows
    ids = ids_in(rows)
    if ids.str.startswith(tuple(f"{own}/" for own in batches)).any():
        return rows
    # The better of two items may be given by its id.
    columns = [*id_columns(rows), *["label"] * ("right" in id_columns(rows))]
    if (batch := options.batch or only_batch(project)) is not None:
        return prefixed(rows, columns, ids, batch)
    if ids.str.startswith("/").all() and ids.str[1:].isin(ids_of(project)).any():
        return _renamed(rows, columns, ids, ids.str[1:])
    if found := batches_with(ids, project):
        raise InputError(
            f"The ids {preview(ids, 3)} beside the answers may be those of {preview(found, 3)}. "
            f"Write them as {found[0]}/{ids[0]}, or as /{ids[0]} for an item of no batch. Gold and "
            f"items may also be given alone to the command add, with --batch {found[0]}."
        )
    return rows


def only_batch(data: Responses) -> str | None:
    """The batch with ids of its own that all the items are of."""
    if len(batches := data.source.id_prefixes or ()) != 1:
        return None
    return batches[0] if ids_of(data).str.startswith(f"{batches[0]}/").all() else None


def prefixed(rows: pd.DataFrame, columns: list[str], ids: pd.Index, batch: str) -> pd.DataFrame:
    ids = ids[~ids.str.startswith(f"{batch}/")]
    return _renamed(rows, columns, ids, f"{batch}/" + ids)


def _renamed(rows: pd.DataFrame, columns: list[str], old: pd.Index, new: pd.Index) -> pd.DataFrame:
    names, cells = np.append(new, ""), rows.filter(columns).astype(object)
    at = {column: locate(cells[column], old) for column in cells}
    return rows.assign(**{c: cells[c].mask(at[c] >= 0, names[at[c]]) for c in cells})
