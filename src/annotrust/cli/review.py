"""`annotrust review`: a sheet and a page on which to rule."""

from pathlib import Path
from typing import Annotated

import typer

from annotrust.cli import console
from annotrust.cli.options import Folder, Quiet, Seed
from annotrust.core.errors import plural

Sample = Annotated[int, typer.Option(metavar="N", help="Random items, which measure accuracy.")]
Doubtful = Annotated[int, typer.Option(metavar="N", help="The least confident of the others.")]
Stratify = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Sample each group of this column alike, such as system."),
]
Reviewers = Annotated[
    str | None, typer.Option(metavar="A,B", help="Share the round out, with a small overlap.")
]
Pseudonyms = Annotated[
    bool, typer.Option("--pseudonyms", help="Number the annotators, even if the report does not.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="The sheet (.xlsx or .csv), or a folder. By default, DIR."),
]


def review(
    folder: Folder,
    sample: Sample = 100,
    doubtful: Doubtful = 50,
    stratify: Stratify = None,
    reviewers: Reviewers = None,
    pseudonyms: Pseudonyms = False,
    out: Out = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Choose items for a person to rule on, and write them as a sheet and as a page.

    \b
    Examples:
      annotrust review results
      annotrust review results --reviewers ann,bob
      annotrust review results --sample 150 --doubtful 0 --stratify system
      annotrust review results --sample 0 --doubtful 200 --out round2.csv
    """
    import annotrust
    from annotrust.api.status import for_shell

    options = {"sample": sample, "doubtful": doubtful, "seed": seed, "pseudonyms": pseudonyms}
    with console.progress(quiet):
        sheet = annotrust.Project(folder).review(
            stratify=stratify, reviewers=reviewers or (), out=out, **options
        )
    if quiet:
        return
    paths = sheet.attrs["paths"]
    tables = [path for path in paths if path.suffix != ".html"]
    asked = sheet[sheet["ruling"].isna()].drop_duplicates(
        sheet.columns.intersection(["item", "question"])
    )
    drawn, doubted = (int((asked["purpose"] == purpose).sum()) for purpose in ("sample", "doubt"))
    unit = "pair" if "left" in sheet else "item"
    console.say(f"To rule on: {plural(drawn, f'random {unit}')} and {doubted:,} in doubt.")
    if known := int(sheet["ruling"].notna().sum()):
        console.say(f"The sample also drew {known:,} that are known already, and come filled in.")
    for table in tables:
        console.say(
            f"Open {table.with_suffix('.html')} and rule by keyboard, or fill in the ruling column "
            f"of {table}."
        )
    console.say(f"Rule on every random {unit}, also where the suggestion is right.")
    console.say(
        "Then hand in the filled-in sheet, or in its place the file that its page downloads:"
    )
    console.say(f"  annotrust rule {' '.join(map(for_shell, [folder, *tables]))}")
