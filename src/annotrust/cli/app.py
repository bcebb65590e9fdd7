"""The `annotrust` command and its list of subcommands."""

from typing import Annotated

import typer

from annotrust.cli import (
    aggregate,
    agreement,
    audit,
    compare,
    confused_classes,
    datasets,
    decisions,
    demo,
    denoise,
    explain,
    inspect,
    methods,
    predict,
    project,
    review,
    route,
    shares,
    simulate,
)
from annotrust.core.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(inspect.inspect)
app.command()(aggregate.aggregate)
app.command()(review.review)
app.command()(project.rule)
app.command()(project.add)
app.command()(project.status)
app.command()(project.feedback)
app.command()(decisions.accept)
app.command()(decisions.contrast)
app.command()(decisions.means)
app.command()(shares.shares)
app.command()(decisions.panel)
app.command()(decisions.alt_test)
app.command()(audit.audit)
app.command()(agreement.agreement)
app.command()(confused_classes.confused_classes)
app.command()(explain.explain)
app.command()(denoise.denoise)
app.command()(route.route)
app.command()(predict.predict)
app.command()(simulate.simulate)
app.command()(compare.compare)
app.command()(compare.evaluate)
app.command()(methods.methods)
app.add_typer(datasets.app, name="datasets")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"annotrust {__version__}")
        raise typer.Exit


@app.callback()
def annotrust(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn several noisy labels per item into the true label, an honest probability, and who
    can be trusted on which item.
    """
