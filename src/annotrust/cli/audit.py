"""`annotrust audit`: who needs attention, and why."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from annotrust.cli import console
from annotrust.cli.aggregate import MinAccuracy
from annotrust.cli.options import Folder
from annotrust.cli.shares import By

if TYPE_CHECKING:
    import pandas as pd

    from annotrust.analysis.audit.terms import Column

Everyone = Annotated[bool, typer.Option("--all", help="Also list those who need no attention.")]
SIDES = {"above": "above", "below": "below", "cannot-tell": "cannot tell"}


def audit(
    folder: Folder, everyone: Everyone = False, min_accuracy: MinAccuracy = None, by: By = None
) -> None:
    """List the annotators who need attention, with the evidence.

    \b
    Examples:
      annotrust audit results
      annotrust audit results --all
      annotrust audit results --min-accuracy 0.8
      annotrust audit results --by language
    """
    import annotrust
    from annotrust.analysis.audit.remarks import needs_attention
    from annotrust.registry import kind_of

    with console.progress():
        result = annotrust.load_result(folder)
        if min_accuracy is not None:
            thresholds = kind_of(result.data).thresholds(result.thresholds.target, min_accuracy)
            result = replace(result, thresholds=thresholds)
        table = result.annotators
        groups = None if by is None else result.annotators_by(by)
    flags, column = table["flag"].value_counts(), result.columns[0]
    console.say(
        ", ".join(f"{flags[flag]:,} {flag}" for flag in result.auditor.flags if flag in flags)
    )
    if (bar := result.thresholds.min_accuracy) is not None:
        sides = (f"{(table['bar'] == side).sum():,} {words}" for side, words in SIDES.items())
        console.say(f"Against a {column.bar(bar)}: {', '.join(sides)}")
    shown = table if everyone else table[needs_attention(table)]
    for row in shown.sort_values(column.name, kind="stable").itertuples():
        console.say(f"\n{row.Index}: {row.flag}\n  {row.reason}")
    if groups is not None:
        _show_groups(groups, column)


def _show_groups(groups: "pd.DataFrame", column: "Column") -> None:
    rows = [
        (*cell, f"{count:,}", column.write(value), f"{column.write(low)} - {column.write(high)}")
        for cell, count, value, low, high in groups.dropna().itertuples()
    ]
    console.say("")
    console.table((*groups.index.names, "labels", column.name, "90% interval"), rows)
