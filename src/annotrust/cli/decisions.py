"""`annotrust accept`, `means`, `contrast`, `panel` and `alt-test`: decisions from one sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder
from annotrust.core.errors import UnavailableError, plural

if TYPE_CHECKING:
    import pandas as pd

    from annotrust.pipeline.results import Result
    from annotrust.report.decisions import Told

SHOWN_ROWS = 60

By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Group the items by this column of theirs.")
]
Label = Annotated[
    str | None, typer.Option(metavar="CLASS", help="The class to count, if none means a pass.")
]
PairedOn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="What names an item's prompt, if not prompt.")
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the table.")]
Accepted = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The table. By default, accepted.csv in DIR.")
]
Target = Annotated[
    float | None,
    typer.Option(metavar="X", help="The accuracy or F1 to reach. For ratings, the largest error."),
]
Budget = Annotated[
    float | None, typer.Option(metavar="COST", help="The most that their answers to an item cost.")
]
Epsilon = Annotated[
    float, typer.Option(metavar="X", help="The margin: 0.1 beside a crowd, 0.2 beside experts.")
]


def accept(folder: Folder, target: Target = None, out: Accepted = None) -> None:
    """Accept the surest answers that together meet a target, and leave the rest for a person.

    \b
    Example:
      annotrust accept results --target 0.95
    """
    import annotrust
    from annotrust.report.decisions import acceptance

    def decide(result: Result) -> tuple[pd.DataFrame, Told]:
        accepted = annotrust.accept(result, target=target)
        return accepted.to_frame(), acceptance(result, accepted)

    _run(folder, decide, out or folder / "accepted.csv", "accept")


def means(folder: Folder, by: By = None, label: Label = None, out: Out = None) -> None:
    """Estimate each group's true mean score, pass rate or share of wins, with a 90% interval.

    \b
    Example:
      annotrust means results --by system
    """
    import annotrust
    from annotrust.report.decisions import group_means

    def decide(result: Result) -> tuple[pd.DataFrame, Told]:
        table = annotrust.means(result, by=by, label=label)
        return table, group_means(result, table)

    _run(folder, decide, out, "means")


def contrast(
    folder: Folder, by: By = None, paired_on: PairedOn = None, label: Label = None, out: Out = None
) -> None:
    """Tell which of each two systems is the better, and by how much.

    \b
    Examples:
      annotrust contrast results
      annotrust contrast results --by model --paired-on question --label pass
    """
    import annotrust
    from annotrust.report.decisions import differences

    def decide(result: Result) -> tuple[pd.DataFrame, Told]:
        table = annotrust.contrast(result, by=by, paired_on=paired_on, label=label)
        return table, differences(result, table)

    _run(folder, decide, out, "contrast")


def panel(folder: Folder, budget: Budget = None, out: Out = None) -> None:
    """Find which annotators to keep, and what each size of panel would reach.

    \b
    Examples:
      annotrust panel results
      annotrust panel results --budget 0.02
    """
    import annotrust
    from annotrust.report.decisions import subsets

    def decide(result: Result) -> tuple[pd.DataFrame, Told]:
        table = annotrust.panel(result, budget=budget)
        names = ["; ".join(map(str, own)) for own in table["annotators"]]
        return table.assign(annotators=names), subsets(result, table)

    _run(folder, decide, out, "panel")


def alt_test(folder: Folder, epsilon: Epsilon = 0.1, out: Out = None) -> None:
    """Test whether each model can replace the people, by the alternative annotator test.

    \b
    Example:
      annotrust alt-test results --epsilon 0.2
    """
    import annotrust
    from annotrust.report.decisions import replacements

    def decide(result: Result) -> tuple[pd.DataFrame, Told]:
        table = annotrust.alt_test(result, epsilon=epsilon)
        return table, replacements(table)

    _run(folder, decide, out, "alt-test")


def show_rows(header: Sequence[str], rows: Iterable[Sequence[Any]], out: Path | None) -> None:
    rows = list(rows)
    if rows:
        console.table(header, rows[:SHOWN_ROWS])
    if out is not None:
        console.say(f"\nWrote {out}")
    elif len(rows) > SHOWN_ROWS:
        console.say(f"\nand {plural(len(rows) - SHOWN_ROWS, 'more row')}; --out writes them all.")


def _run(
    folder: Path, decide: Callable[[Result], tuple[pd.DataFrame, Told]], out: Path | None, job: str
) -> None:
    import annotrust
    from annotrust.api.status import in_folder
    from annotrust.io.write.ownership import save_table

    with console.progress():
        try:
            table, told = decide(annotrust.load_result(folder))
        except UnavailableError as error:
            raise UnavailableError(in_folder(str(error), folder)) from None
        if out is not None:
            save_table(out, table, job=job)
    console.warn(table.attrs.get("warnings", ()))
    console.say(in_folder(told.finding, folder) + "\n" * bool(len(told.cells)))
    show_rows(list(told.cells.columns), told.cells.to_numpy().tolist(), out)
    if told.next_step:
        console.say(f"\n{in_folder(told.next_step, folder)}")
