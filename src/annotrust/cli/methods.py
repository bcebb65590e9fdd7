"""`annotrust methods`."""

from inspect import getdoc
from textwrap import fill
from typing import Annotated, Any

import typer

from annotrust.cli import console


def methods(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this method in full.")
    ] = None,
    answer: Annotated[
        str, typer.Option(metavar="KIND", help="The kind of answer, such as rating.")
    ] = "choice",
) -> None:
    """List the aggregation methods, or show one with its options and its source.

    \b
    Examples:
      annotrust methods
      annotrust methods mace
      annotrust methods --answer rating
    """
    from annotrust.methods.registry import resolve_among
    from annotrust.registry import kind_named

    among = kind_named(answer).methods
    if name is None:
        known = (method() for method in among.values())
        rows = [(method.name, _needs(method), _doc(method).split("\n")[0]) for method in known]
        console.table(["method", "needs", "idea"], rows)
        console.say(
            "\n`annotrust methods NAME` shows one's options, `annotrust compare` runs several."
        )
        return
    method = resolve_among(among, name, {})
    options = ", ".join(f"{option}={value}" for option, value in method.settings().items())
    console.say(f"{method.name}: {_doc(method)}\n")
    console.say(f"Needs: {_needs(method) or 'annotations alone'}")
    console.say(fill(f"Options (--set NAME=VALUE): {options or 'none'}", 100))
    console.say(fill(f"Source: {method.citation}", 100))


def _doc(method: Any) -> str:
    return getdoc(method) or ""


def _needs(method: Any) -> str:
    needs = method.needs
    content = "text" if needs.text else "content"
    wanted = {"two classes": needs.two_classes, content: needs.content, "gold": needs.gold}
    return ", ".join(need for need, needed in wanted.items() if needed)
