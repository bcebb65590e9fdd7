"""`annotrust simulate`: annotations whose truth is known."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotrust.cli import console
from annotrust.cli.options import Out, Quiet, Seed
from annotrust.core.errors import SettingError, plural

if TYPE_CHECKING:
    from annotrust.simulate import Annotator

# Each kind of annotator, and the type of what follows its colon.
_KINDS: dict[str, type | None] = {
    "broad": None,
    "random": None,
    "adversary": None,
    "graded": float,
    "narrow": str,
    "biased": str,
    "constant": str,
    "topic-expert": str,
    "copier": int,
}
_KINDS_HELP = (
    "broad, random, adversary, graded:ACCURACY, narrow:CLASS, biased:CLASS, constant:CLASS, "
    "topic-expert:TOPIC, copier:POSITION"
)

Task = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="text, moon, circle, 3-class, plain, or a table of true labels: item and label.",
    ),
]
Annotators = Annotated[
    str,
    typer.Option(
        metavar="PANEL",
        help=f"experts, graded, topic-experts, a number, or a list with commas of: {_KINDS_HELP}.",
    ),
]


def _count(help: str) -> Any:
    return typer.Option(metavar="N", help=help)


def simulate(
    task: Task,
    out: Out,
    annotators: Annotators = "graded",
    n_items: Annotated[int | None, _count("The size of a built-in task: 1,000.")] = None,
    n_classes: Annotated[int | None, _count("The classes of the plain task: 2.")] = None,
    labels_per_item: Annotated[int | None, _count("Annotators drawn for each item: all.")] = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Simulate annotators, and write their annotations with the truth behind them.

    \b
    Examples:
      annotrust simulate moon --annotators experts --out moon
      annotrust simulate text --annotators topic-experts --out reviews
      annotrust simulate plain --annotators 50 --labels-per-item 3 --out sparse
      annotrust simulate gold.csv --annotators graded:0.8,copier:0 --out mine
    """
    from annotrust.simulate import crowd

    with console.progress(quiet):
        drawn = crowd(
            Path(task) if Path(task).suffix or Path(task).is_file() else task,
            _panel(annotators),
            n_items=n_items,
            n_classes=n_classes,
            labels_per_item=labels_per_item,
            seed=seed,
        )
        written = drawn.write(out)
    if not quiet:
        console.say(
            f"Simulated {plural(len(drawn.annotations), 'annotation')} of "
            f"{plural(len(drawn.gold), 'item')}, {drawn.accuracy.mean():.0%} accurate on average"
        )
        console.say(f"Wrote {', '.join(path.name for path in written)} to {out}")


def _panel(text: str) -> str | int | list[Annotator]:
    from annotrust.simulate.annotators import PANELS

    if text in PANELS:
        return text
    return int(text) if text.isdecimal() else [_member(part.strip()) for part in text.split(",")]


def _member(text: str) -> Annotator:
    from annotrust.simulate import Annotator

    kind, colon, argument = text.partition(":")
    try:
        parse = _KINDS[kind]
        if bool(colon) != bool(parse):
            raise ValueError(text)
        arguments = [parse(argument)] if parse else []
    except (KeyError, ValueError):
        raise SettingError(
            f"Cannot simulate {text!r}. Give experts, graded, topic-experts or a number, or list "
            f"any of: {_KINDS_HELP}."
        ) from None
    return getattr(Annotator, kind.replace("-", "_"))(*arguments)
