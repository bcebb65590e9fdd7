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
from annotrust.cli.helping import register
from annotrust.core.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    inspect.inspect,
    aggregate.aggregate,
    review.review,
    project.rule,
    project.add,
    project.status,
    project.feedback,
    decisions.accept,
    decisions.contrast,
    decisions.means,
    shares.shares,
    decisions.panel,
    decisions.alt_test,
    audit.audit,
    agreement.agreement,
    confused_classes.confused_classes,
    explain.explain,
    denoise.denoise,
    route.route,
    predict.predict,
    simulate.simulate,
    compare.compare,
    compare.evaluate,
    methods.methods,
):
    register(app, command)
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
