"""`annotrust predict`: a new batch, judged with a saved model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import FullItems, Out, Pseudonyms, Quiet, Tables, reading_options
from annotrust.cli.showing import show_result

SavedModel = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, or the folder that aggregate wrote.")
]
NewFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", help="New annotations. Without any, give --items."),
]
Trust = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write each annotator's expected accuracy per item."),
]


@reading_options
def predict(
    model: SavedModel,
    out: Out,
    files: NewFiles = None,
    expected_accuracy: Trust = None,
    tables: Tables = None,
    full_items: FullItems = False,
    pseudonyms: Pseudonyms = False,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Label a new batch with what a saved model learned.

    \b
    Examples:
      annotrust predict results week2.csv --items week2-texts.csv --out week2
      annotrust predict model.annotrust --items new.csv --out new
    """
    import annotrust
    from annotrust.io.read.tables.loading import paths_in
    from annotrust.io.write.ownership import save_table
    from annotrust.pipeline.writing import check_output
    from annotrust.store.folder import PREDICT

    saved = annotrust.load(model)
    replaced = check_output(out, job=PREDICT, tables=tables or "csv", inputs=paths_in(model))
    with console.progress(quiet):
        result = saved.predict(files or None, **reading)
        written = result.write(
            out, tables=tables or "csv", full_items=full_items, pseudonyms=pseudonyms
        )
        if expected_accuracy is not None:
            table = saved.expected_accuracy(result.data)
            save_table(expected_accuracy, table, job=PREDICT, inputs=result.data.paths)
    if not quiet:
        show_result(result, written, replaced)
