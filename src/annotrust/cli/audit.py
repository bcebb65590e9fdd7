"""`annotrust audit`: who needs attention, and why."""

from typing import Annotated

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder

Everyone = Annotated[bool, typer.Option("--all", help="Also list those flagged ok or too-few.")]


def audit(folder: Folder, everyone: Everyone = False) -> None:
    """List the annotators who need attention, with the evidence.

    \b
    Examples:
      annotrust audit results
      annotrust audit results --all
    """
    import annotrust
    from annotrust.analysis.audit import FLAGS

    with console.progress():
        table = annotrust.load_result(folder).annotators
    counts = table["flag"].value_counts()
    console.say(", ".join(f"{counts[flag]:,} {flag}" for flag in FLAGS if flag in counts))
    shown = table if everyone else table[~table["flag"].isin(["ok", "too-few"])]
    for row in shown.sort_values("accuracy", kind="stable").itertuples():
        console.say(f"\n{row.Index}: {row.flag}\n  {row.reason}")
