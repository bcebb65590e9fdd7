"""`annotrust datasets`: public data to try things on."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from annotrust.cli import console
from annotrust.cli.helping import register
from annotrust.cli.options import Quiet

app = typer.Typer(no_args_is_help=True)


@app.callback()
def datasets() -> None:
    """List and download public data sets.

    \b
    Examples:
      annotrust datasets list
      annotrust datasets get rte --out rte
    """


def list_datasets() -> None:
    """List the data sets. This needs no connection.

    \b
    Example:
      annotrust datasets list
    """
    from annotrust.datasets import available

    rows = [(row.Index, f"{row.bytes / 1e6:.2f}", row.about) for row in available().itertuples()]
    console.table(("name", "MB", "about"), rows)


def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `datasets list` gives it.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write it; by default, the cache.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Download a data set, check its SHA-256 and write it in annotrust's layout.

    ANNOTRUST_CACHE moves the cache, and ANNOTRUST_DATA_URL names a mirror.

    \b
    Example:
      annotrust datasets get weather --out weather
    """
    import annotrust.datasets

    with console.progress(quiet):
        data = annotrust.datasets.get(name, out=out)
    if quiet:
        return
    names = [path.name for path in (data.annotations, data.items, data.gold) if path]
    console.say(f"{data.credit}\n\nWrote {', '.join(names)} and SOURCE.md to {data.gold.parent}")
    if data.annotations:
        items = f" --items {quote(str(data.items))}" if data.items else ""
        console.say(
            f"Next: annotrust aggregate {quote(str(data.annotations))}{items} --out results"
        )


register(app, list_datasets, "list")
register(app, get)
