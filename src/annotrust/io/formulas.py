"""Keeping a spreadsheet from running users' text as a formula.

In CSV the only defence is an apostrophe in front. Text that already starts with apostrophes and
a formula gets one more, so that the change can be undone exactly.
"""

import pyarrow as pa
import pyarrow.compute as pc

from annotrust.core.errors import preview
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses

FORMULA = r"^'*(\s*[-+=@]|[\t\r])"
HARMLESS = r"^([-+]|[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?)$"
"""The review page's script goes by the same two patterns."""


def guard(text: pa.Array) -> pa.Array:
    """Put an apostrophe before each formula. Plain numbers such as -1 stay as they are."""
    risky = _is_formula(text)
    if not pc.any(risky).as_py():
        return text
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unguard(text: pa.Array) -> pa.Array:
    """Undo `guard`."""
    rest = pc.utf8_slice_codeunits(text, 1)
    return pc.if_else(pc.and_(pc.starts_with(text, "'"), _is_formula(rest)), rest, text)


def id_warnings(data: Responses, table_format: str = "csv") -> list[str]:
    """Say what writing these classes, annotators and items does to the formulas among them."""
    fates = {
        "csv": "The CSV files have an apostrophe before each, so that it stays text; "
        "Parquet and JSON Lines keep them exact.",
        "xlsx": "They are stored as text.",
    }
    named = [ids for ids in (data.classes, data.annotators, data.items) if ids.dtype.kind == "O"]
    columns = [pa.array(as_text(ids), pa.large_string()) for ids in named]
    text = pa.chunked_array(columns, pa.large_string())
    found = text.filter(_is_formula(text)).unique().to_pylist()
    if not found or table_format not in fates:
        return []
    return [f"A spreadsheet would run {preview(found, 3)} as a formula. {fates[table_format]}"]


def _is_formula(text: pa.Array) -> pa.Array:
    starts = pc.match_substring_regex(text, FORMULA)
    if not pc.any(starts).as_py():
        return starts
    return pc.and_not(starts, pc.match_substring_regex(text, HARMLESS))
