"""What `--help` shows: plain text in sections, with the options that most people need first."""

from collections.abc import Callable
from typing import Any

from typer import Typer
from typer.core import TyperCommand

MAIN = "Options"
LAYOUT, ITEMS, METHOD, OUTPUT = SECTIONS = (
    "If the input is misread",
    "More about the items and annotators",
    "The method",
    "The output",
)


class Command(TyperCommand):
    """An option names its section as `rich_help_panel`, and an argument is shown as its metavar."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (p for p in self.get_params(ctx) if p.param_type_name == "argument")
        return ["[OPTIONS]", *map(_shown, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {name: [] for name in ("Arguments", MAIN, *SECTIONS)}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                about = getattr(parameter, "help", None) or ""
                sections["Arguments"].append((_shown(parameter), about))
            elif record := parameter.get_help_record(ctx):
                sections[getattr(parameter, "rich_help_panel", None) or MAIN].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def register(app: Typer, command: Callable[..., None], name: str | None = None) -> None:
    """The list of commands has the whole first paragraph of its docstring."""
    summary = " ".join((command.__doc__ or "").split("\n\n")[0].split())
    app.command(name, cls=Command, short_help=summary)(command)


def _shown(argument: Any) -> str:
    name = (argument.metavar or argument.name.upper()) + "..." * (argument.nargs == -1)
    return name if argument.required else f"[{name}]"
