"""`annotrust inspect`: how a file is read, without a fit."""

from collections.abc import Mapping
from typing import Any

from annotrust.cli import console
from annotrust.cli.options import Files, reading_options
from annotrust.core.errors import plural, preview

SHOWN_ANNOTATIONS = 8


@reading_options
def inspect(files: Files, *, reading: dict[str, Any]) -> None:
    """Show how annotations are read: the layout, what each column is, and the first few.

    \b
    Examples:
      annotrust inspect labels.xlsx
      annotrust inspect survey.csv --format transposed --missing skip
    """
    import numpy as np

    import annotrust
    from annotrust.core.source import LAYOUTS

    with console.progress():
        data = annotrust.read(files, **reading)
    console.warn(data.warnings)
    facts = {
        "Read": describe_size(len(data), data.n_items, data.n_annotators, data.source),
        "Layout": LAYOUTS.get(data.source.format or ""),
        "Classes": preview(data.classes, 8),
    }
    for topic, fact in facts.items():
        if fact:
            console.say(f"{topic:<11}{fact}")
    if groups := data.source.columns:
        console.say()
        rows = [(group["role"], preview(group["names"], 4), group["why"]) for group in groups]
        console.table(("read as", "columns", "why"), rows, indent=2)
    console.say("\nThe first annotations")
    first = data.take(np.arange(min(len(data), SHOWN_ANNOTATIONS))).to_frame()
    cells = first.to_numpy(object, na_value="")
    console.table(list(first), ([str(cell)[:60] for cell in row] for row in cells), indent=2)


def describe_size(
    n_answers: int, n_items: int, n_annotators: int, source: Mapping[str, Any]
) -> str:
    """How much was read, and in which format."""
    origin = ", ".join(f"{key} {source[key]}" for key in ("format", "question") if key in source)
    who = "unnamed annotators" if source.get("unnamed") else plural(n_annotators, "annotator")
    size = f"{plural(n_answers, 'annotation')} of {plural(n_items, 'item')} by {who}"
    return f"{size} ({origin})" if origin else size


def describe_layout(source: Mapping[str, Any]) -> dict[str, str]:
    """Which way a plain table lies and what its main columns are, a line each."""
    if not source.get("columns"):
        return {}
    from annotrust.core.source import LAYOUTS

    names: dict[str, list[str]] = {}
    for group in source["columns"]:
        if group["role"] not in ("item field", "unused"):
            names.setdefault(group["role"], []).extend(group["names"])
    parts = (f"{role} {preview(own, 3)}" for role, own in names.items())
    layout = {"Layout": LAYOUTS[source["format"]]} if source["format"] in LAYOUTS else {}
    return layout | {"Columns": "; ".join(parts)}
