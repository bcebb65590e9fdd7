"""`annotrust review`: a sheet and a page on which to rule."""

from pathlib import Path
from typing import Annotated

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder, Quiet, Seed
from annotrust.core.errors import plural

Sample = Annotated[int, typer.Option(metavar="N", help="Random items, which measure accuracy.")]
Doubtful = Annotated[int, typer.Option(metavar="N", help="The least confident of the others.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="The sheet (.xlsx or .csv), or a folder. By default, DIR."),
]


def review(
    folder: Folder,
    sample: Sample = 100,
    doubtful: Doubtful = 50,
    out: Out = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Choose items for a person to rule on, and write them as a sheet and as a page.

    \b
    Examples:
      annotrust review results
      annotrust review results --sample 0 --doubtful 200 --out round2.csv
    """
    import annotrust

    with console.progress(quiet):
        result = annotrust.load_result(folder)
        sheet = annotrust.review(
            result, sample=sample, doubtful=doubtful, seed=seed, out=out or folder
        )
    if quiet:
        return
    table, *page = sheet.attrs["paths"]
    asked = sheet["purpose"][sheet["ruling"].isna()].value_counts()
    drawn, doubted = int(asked.get("sample", 0)), int(asked.get("doubt", 0))
    console.say(
        f"To rule on: {plural(drawn, f'random {result.data.UNIT}')} and {doubted:,} in doubt."
    )
    how = f"Open {page[0]} and rule by keyboard, or fill" if page else "Fill"
    console.say(f"{how} in the ruling column of {table}.")
    console.say("Rule on every random item, also where the suggestion is right.")
    earlier = " Keep the earlier sheets in it." if len(result.data.rulings.units) else ""
    console.say(f"Then run your aggregate command again, adding --rulings SHEET.{earlier}")
