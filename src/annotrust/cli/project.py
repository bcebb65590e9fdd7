"""`annotrust add`, `rule`, `status` and `feedback`: the steps of a project."""

from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.aggregate import MinAccuracy, Target
from annotrust.cli.options import Folder, Quiet, reading_options
from annotrust.cli.showing import show_step
from annotrust.core.errors import InputError, plural

NewFiles = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", help="New annotations. Without any, give --items or --gold."),
]
Sheets = Annotated[
    list[Path],
    typer.Argument(metavar="SHEET", help="Filled-in sheets, or what their pages download."),
]
Reviewer = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who ruled, for a sheet that does not say.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The pages' folder. By default, feedback in DIR.")
]


@reading_options
def add(
    folder: Folder,
    files: NewFiles = None,
    target: Target = None,
    min_accuracy: MinAccuracy = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Add a batch to a results folder. It is read and fitted as the first one was.

    \b
    Examples:
      annotrust add results week2.csv
      annotrust add results week2.csv --items week2-texts.csv
    """
    import annotrust

    project = annotrust.Project(folder)
    if not folder.expanduser().is_dir():
        raise InputError(f"There is no folder {folder}. Name the one that aggregate wrote (--out).")
    with console.progress(quiet):
        result = project.add(files or None, target=target, min_accuracy=min_accuracy, **reading)
    if not quiet:
        show_step(project, result)


def rule(
    folder: Folder,
    sheets: Sheets,
    reviewer: Reviewer = None,
    target: Target = None,
    min_accuracy: MinAccuracy = None,
    quiet: Quiet = False,
) -> None:
    """Hand in rulings. The folder keeps them for every later run.

    \b
    Examples:
      annotrust rule results results/review.xlsx
      annotrust rule results rulings-1-ann.csv rulings-1-bob.csv
      annotrust rule results corrections.csv --reviewer ann
    """
    import annotrust

    project = annotrust.Project(folder)
    with console.progress(quiet):
        result = project.rule(sheets, reviewer=reviewer, target=target, min_accuracy=min_accuracy)
    if not quiet:
        show_step(project, result)


def status(folder: Folder) -> None:
    """Say what a results folder holds, what is measured, and the next command.

    \b
    Example:
      annotrust status results
    """
    import annotrust

    with console.progress():
        found = annotrust.Project(folder).status()
    console.say(str(found))


def feedback(folder: Folder, out: Out = None, quiet: Quiet = False) -> None:
    """Write a private page for each annotator, with their usual mix-ups and examples.

    \b
    Example:
      annotrust feedback results
    """
    import annotrust

    with console.progress(quiet):
        pages = annotrust.Project(folder).feedback(out)
    if not quiet:
        console.say(f"Wrote {plural(len(pages), 'page')} to {out or pages[0].parent}")
        console.say("Each is for one annotator, and names nobody else.")
