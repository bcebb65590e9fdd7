"""Options that several commands share."""

import json
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from annotrust.cli.helping import ITEMS, LAYOUT, MAIN, METHOD, OUTPUT
from annotrust.core.errors import SettingError

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE",
        help="Tables or tools' exports, compressed or not. A dash reads standard input.",
        show_default=False,
    ),
]
Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The folder that aggregate wrote.", show_default=False)
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write into.")]
Seed = Annotated[
    int,
    typer.Option(metavar="N", rich_help_panel=METHOD, help="The same seed gives the same result."),
]
Tables = Annotated[
    str | None,
    typer.Option(
        metavar="KIND", rich_help_panel=OUTPUT, help="csv (default), parquet, jsonl or xlsx."
    ),
]
FullItems = Annotated[
    bool,
    typer.Option(
        "--full-items",
        rich_help_panel=OUTPUT,
        help="Add texts, other columns and votes to the items.",
    ),
]
Pseudonyms = Annotated[
    bool,
    typer.Option(
        "--pseudonyms",
        rich_help_panel=OUTPUT,
        help="Number the annotators in the report, without ids.",
    ),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing but errors.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        rich_help_panel=METHOD,
        help="An option of the method. Repeatable.",
    ),
]


def parse_settings(pairs: Iterable[str] | None) -> dict[str, Any]:
    """`name=value` pairs as keywords. A value is JSON where it can be, and otherwise text."""
    settings = {}
    for pair in pairs or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise SettingError(f"Expected NAME=VALUE, such as max_iter=50, but found {pair!r}.")
        settings[name.replace("-", "_")] = _parse_value(value)
    return settings


def _parse_value(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def _option(kind: Any, flag: str, metavar: str | None, help: str, panel: str = LAYOUT) -> Any:
    option = typer.Option(flag, metavar=metavar, help=help, rich_help_panel=panel)
    return Annotated[kind | None, option]


def _file(flag: str, help: str, panel: str = ITEMS) -> Any:
    """It is parsed as a list, or a second one would silently take the place of the first."""
    return _option(list[Path], flag, "FILE", help, panel)


# By the keyword of `annotrust.read` that each one sets; `no_x` sets `x=False`.
_READING = {
    "answer": _option(
        str,
        "--answer",
        "KIND",
        "choice (default), rating, pair, multi, spans, text or boxes.",
        MAIN,
    ),
    "separator": _option(str, "--separator", "TEXT", "What joins the classes of one answer."),
    "order": _option(str, "--order", "A,B,C", "The steps of a scale, from lowest to highest."),
    "left": _option(
        list[str],
        "--left-column",
        "NAME",
        "For pairs: what names the first item. Repeat to join several.",
    ),
    "right": _option(
        list[str], "--right-column", "NAME", "For pairs: the column of the second item."
    ),
    "prompt": _option(
        list[str], "--prompt-column", "NAME", "For pairs: what the two were compared on."
    ),
    "no_prompt": _option(bool, "--no-prompt", None, "A pair is one unit over all prompts."),
    "start_column": _option(
        str, "--start-column", "NAME", "For spans: the column of their starts."
    ),
    "end_column": _option(str, "--end-column", "NAME", "For spans: the column of their ends."),
    "offsets": _option(
        str, "--offsets", "HOW", "For spans: exact, inclusive, from-1 or from-1-inclusive."
    ),
    "items": _file("--items", "Columns item and any of text, text_pair and others.", MAIN),
    "annotators": _file("--annotators", "Columns annotator and any of type, family, cost."),
    "gold": _file("--gold", "Known labels for random items: columns item and label.", MAIN),
    "rulings": _option(
        list[Path],
        "--rulings",
        "FILE",
        "Final labels: a filled-in review sheet. Repeatable.",
        ITEMS,
    ),
    "embeddings": _file("--embeddings", "Your own vectors, one row per item."),
    "probabilities": _file("--probabilities", "Your own model's out-of-sample predictions."),
    "images": _option(
        Path,
        "--images",
        "FOLDER",
        "Where the pictures are, if not beside the input.",
        ITEMS,
    ),
    "format": _option(
        str, "--format", "NAME", "A tool, or a layout such as long, wide or transposed."
    ),
    "question": _option(
        str, "--question", "Q", "Which question to read. aggregate also takes all.", MAIN
    ),
    "item": _option(
        list[str], "--item-column", "NAME", "What names the item. Repeat to join several."
    ),
    "annotator": _option(
        list[str], "--annotator-column", "NAME", "The annotator column. Repeat for a wide table."
    ),
    "annotator_like": _option(
        str, "--annotator-like", "NAME", "One annotator's file or folder, among nested ones."
    ),
    "item_ids": _option(
        str, "--item-ids", "SCOPE", "shared, or per-batch if each batch numbers its own items."
    ),
    "batch": _option(str, "--batch", "NAME", "The batch that these ids are of, as in NAME/7."),
    "label": _option(
        list[str], "--label-column", "NAME", "The column that holds the label. Repeatable."
    ),
    "time": _option(str, "--time-column", "NAME", "When each answer was given."),
    "duration": _option(str, "--duration-column", "NAME", "How many seconds each answer took."),
    "confidence": _option(str, "--confidence-column", "NAME", "How sure the annotator was."),
    "reason": _option(str, "--reason-column", "NAME", "Why they answered so."),
    "ignore": _option(list[str], "--ignore-column", "NAME", "A column to leave out. Repeatable."),
    "no_annotator": _option(bool, "--no-annotator", None, "Nobody is named for the votes."),
    "no_header": _option(bool, "--no-header", None, "The columns are called 1, 2 and so on."),
    "missing": _option(list[str], "--missing", "LABEL", "A label for no answer. Repeatable."),
    "map": _option(list[str], "--map", "OLD=NEW", "Read one label as another. Repeatable."),
    "text": _option(str, "--text", "NAME", "The column or field that holds the item's text."),
    "text_pair": _option(str, "--text-pair", "NAME", "The one that holds its second text."),
    "no_text": _option(bool, "--no-text", None, "Ignore the texts in the annotations."),
    "no_gold": _option(bool, "--no-gold", None, "Ignore an export's own gold labels."),
    "repeats": _option(
        str, "--repeats", "RULE", "Repeated answers to keep: distinct (default), all, first, last."
    ),
    "skip_multiple": _option(bool, "--skip-multiple", None, "Leave out stray double ticks."),
    "no_merge_labels": _option(bool, "--no-merge-labels", None, "Keep Yes and yes apart."),
    "encoding": _option(str, "--encoding", "NAME", "The files' encoding, if detection fails."),
    "limits": _option(list[str], "--limit", "NAME=VALUE", "Change a limit on the input's size."),
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `annotrust.read`.

    The command declares `*, reading: dict[str, Any]` and receives there, as keywords for `read`
    or `aggregate`, the flags that were given. It keeps any parameter that it declares itself,
    such as its own `gold`.
    """
    declared = signature(command, eval_str=True)  # Typer may take a given signature as it is.
    own = {name: p for name, p in declared.parameters.items() if name != "reading"}
    added = {
        name: Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _READING.items()
        if name not in own
    }

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in added if (value := arguments.pop(name))}
        command(**arguments, reading=_keywords(given))

    parameters = [*own.values(), *added.values()]
    run.__signature__ = declared.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _keywords(given: dict[str, Any]) -> dict[str, Any]:
    for name in ("text", "gold", "merge_labels", "annotator", "header", "prompt"):
        if given.pop(f"no_{name}", False):
            if name in given:
                flag = f"{name}-column" if name in ("annotator", "prompt") else name
                raise SettingError(f"Give either --{flag} or --no-{name}, not both.")
            given[name] = False
    for name in given.keys() & {"items", "annotators", "gold", "embeddings", "probabilities"}:
        if given[name] and len(given[name]) > 1:
            raise SettingError(f"--{name} takes one file. Join them, or add each with its batch.")
        given[name] = given[name] and given[name][0]
    if "order" in given:
        given["order"] = [step.strip() for step in given["order"].split(",")]
    if "map" in given:
        if wrong := [pair for pair in given["map"] if "=" not in pair]:
            raise SettingError(f"Expected --map OLD=NEW, but found {wrong[0]!r}.")
        given["map"] = dict(pair.rsplit("=", 1) for pair in given["map"])
    if "limits" in given:
        given["limits"] = parse_settings(given["limits"])
    return given
