"""`annotrust compare` and `annotrust evaluate`."""

from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Files, Folder, Seed, reading_options

# By column: a title and a format.
FIT = {
    "evidence": ("evidence", ",.1f"),
    "held_out_log_likelihood": ("held-out log likelihood", ".3f"),
    "seconds": ("seconds", ",.2f"),
}

Table = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Also write the figures as a table.")
]


@reading_options
def compare(
    files: Files,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A method to run, or all. Repeat it, or use commas."),
    ] = None,
    use_gold: Annotated[
        bool, typer.Option("--use-gold", help="Let every method learn from gold, cross-validated.")
    ] = False,
    seed: Seed = 0,
    out: Table = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Run several methods on the same annotations, to choose between them.

    \b
    Examples:
      annotrust compare labels.csv
      annotrust compare labels.csv --gold gold.csv --method majority,ibcc,auto
      annotrust compare labels.csv --method all --out methods.csv
    """
    import annotrust

    names = [name.strip() for given in method or () for name in given.split(",")]
    chosen = {"methods": "all" if "all" in names else names} if names else {}
    with console.progress():
        table = annotrust.compare(files, use_gold=use_gold, seed=seed, **chosen, **reading)
    console.warn(table.attrs["warnings"])
    _show_comparison(table)
    _write(
        "compare",
        table,
        out,
        [*files, *(path for path in reading.values() if isinstance(path, Path))],
    )


def evaluate(
    folder: Folder,
    gold: Annotated[Path, typer.Option(metavar="FILE", help="The true labels: item and label.")],
    seed: Seed = 0,
    out: Table = None,
) -> None:
    """Score one result against gold labels.

    \b
    Example:
      annotrust aggregate labels.csv --out results
      annotrust evaluate results --gold gold.csv
    """
    import annotrust
    from annotrust.analysis.evaluation import METRICS

    table = annotrust.evaluate(folder, gold, seed=seed)
    console.warn(table.attrs["warnings"])
    console.say(f"Gold items scored: {table['n_items'].iloc[0]:,}. Intervals are 90%.\n")
    rows = [
        [METRICS[name].title, *(_figure(value, METRICS[name].format) for value in ends)]
        for name, *ends, _ in table.itertuples()
    ]
    console.table(["metric", "value", "low", "high"], rows)
    _write("evaluate", table, out, [gold, *folder.iterdir()])


def _show_comparison(table: Any) -> None:
    from annotrust.analysis.comparison import AGREES
    from annotrust.analysis.evaluation import METRICS

    ran = table.dropna(subset="seconds")
    console.say("How well each method explains the annotations (higher is better):")
    fit = {name: FIT[name] for name in FIT if name in ran}
    cells = [[_figure(row[c], style) for c, (_, style) in fit.items()] for _, row in ran.iterrows()]
    _by_method(ran.index, [title for title, _ in fit.values()], cells)
    if scored := [name for name in METRICS if name in ran]:
        console.say("\nAgainst gold, with 90% intervals:")
        cells = [
            [_interval(row, n, METRICS[n].format) for n in scored] for _, row in ran.iterrows()
        ]
        _by_method(ran.index, [METRICS[name].title for name in scored], cells)
    if len(ran) > 1:
        console.say("\nThe percentage of items on which two methods give the same label:")
        numbers = [str(number + 1) for number in range(len(ran))]
        rows = [
            [number, name, *(f"{same:.0f}" for same in ran[AGREES + name])]
            for number, name in zip(numbers, ran.index, strict=True)
        ]
        console.table(["", "method", *numbers], rows, indent=2)
    if len(notes := table["note"][table["note"] != ""]):
        console.say("\n" + "\n".join(f"{name}: {note}" for name, note in notes.items()))


def _by_method(names: Any, titles: list[str], cells: list[list[str]]) -> None:
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
    console.table(["method", *titles], rows, indent=2)


def _interval(row: Any, metric: str, style: str) -> str:
    value, low, high = (_figure(row[metric + end], style) for end in ("", "_low", "_high"))
    return f"{value} ({low}-{high})"


def _figure(value: float, style: str) -> str:
    return "-" if isnan(value) else format(value, style)


def _write(job: str, table: Any, out: Path | None, inputs: list[Path]) -> None:
    from annotrust.io.write.ownership import save_table

    if out is not None:
        save_table(out, table, job=job, inputs=inputs)
        console.say(f"\nWrote {out}")
