"""What `Result.write` puts in a folder."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from annotrust.api.stored import MODEL_FILE, RESULT_FILE, write_result
from annotrust.core.errors import check_choice
from annotrust.core.ids import as_text
from annotrust.core.result import Result
from annotrust.io.atomic import Writer, check_destination, write_files
from annotrust.io.exports import EXPORTS
from annotrust.io.formulas import formula_warnings
from annotrust.io.writers import PIECE_CELLS, TABLE_FORMATS, write_json, write_table

SUMMARY_FILE, REPORT_FILE = "summary.json", "report.html"
EXACT_CSV_CELLS = 50_000_000
"""More probabilities than this would take gigabytes in full, so CSV gets 9 decimals."""


def write(
    result: Result,
    folder: Path,
    render: Callable[[Result], str],
    *,
    tables: str = "csv",
    export: str | Iterable[str] = (),
) -> list[Path]:
    """Write every output or none. `render` makes the report, which lies in a higher layer."""
    export = [export] if isinstance(export, str) else list(export)
    check_output(folder, tables=tables, export=export, inputs=result.data.paths)
    writers: dict[str, Writer] = {
        f"items.{tables}": lambda path: write_table(
            path, _items_with_probabilities(result, tables)
        ),
        f"annotators.{tables}": lambda path: write_table(path, result.annotators),
        f"annotations.{tables}": lambda path: write_table(path, result.annotations),
        SUMMARY_FILE: lambda path: write_json(path, _summary(result, tables)),
        REPORT_FILE: lambda path: path.write_text(render(result), encoding="utf-8"),
        MODEL_FILE: result.model.save,
        RESULT_FILE: lambda path: write_result(path, result),
    }
    for name in export:
        writers |= EXPORTS[name](result)
    return write_files(folder, writers, inputs=result.data.paths)


def check_output(
    folder: Path, *, tables: str = "csv", export: Iterable[str] = (), inputs: Iterable[str] = ()
) -> None:
    """Refuse what `write` would, before the work that leads up to it."""
    check_choice("tables", tables, TABLE_FORMATS)
    for name in export:
        check_choice("export", name, EXPORTS)
    names = [f"{table}.{tables}" for table in ("items", "annotators", "annotations")]
    check_destination(folder, [*names, SUMMARY_FILE], inputs=inputs)


def _items_with_probabilities(result: Result, tables: str) -> Iterator[pd.DataFrame]:
    """In pieces, since with many classes there is no room for a copy of the posterior."""
    items, posterior = result.items, result.fit.posterior
    # A piece in which no item has a vote must not change the column's type.
    items = items.assign(majority_label=items["majority_label"].convert_dtypes()).reset_index()
    names = [f"p_{label}" for label in as_text(result.data.classes)]
    is_huge = tables == "csv" and posterior.size > EXACT_CSV_CELLS
    step = max(PIECE_CELLS // (items.shape[1] + len(names)), 1)
    for start in range(0, len(items), step):
        piece = items[start : start + step]
        shares = pd.DataFrame(posterior[start : start + step], index=piece.index, columns=names)
        yield pd.concat([piece, shares.round(9) if is_huge else shares], axis=1)


def _summary(result: Result, tables: str) -> dict[str, object]:
    data = result.data
    texts = [ids for ids in (data.classes, data.annotators, data.items) if ids.dtype.kind == "O"]
    warnings = formula_warnings(map(as_text, texts), tables)
    return {**result.summary, "warnings": [*result.summary["warnings"], *warnings]}
