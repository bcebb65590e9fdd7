"""Write measured figures into the docs."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd


def fill(page: Path, parts: Mapping[str, str]) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->` by the part of that name."""
    text = page.read_text(encoding="utf-8")
    for name, part in parts.items():
        found = re.search(rf"<!-- {re.escape(name)} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if found is None:
            raise ValueError(f"{page} has no place marked <!-- {name} -->")
        text = f"{text[: found.start(1)]}{part}\n{text[found.end(1) :]}"
    page.write_text(text, encoding="utf-8")


def show(parts: Mapping[str, str], page: Path, *, publish: bool) -> None:
    print(*parts.values(), sep="\n\n")
    if publish:
        fill(page, parts)


def markdown(table: pd.DataFrame, digits: int = 1) -> str:
    def cell(value):
        if pd.isna(value):
            return ""
        return f"{value:z.{digits}f}" if isinstance(value, float) else str(value)

    lines = [["", *table.columns], ["---", *["---:"] * table.shape[1]]]
    lines += [[str(name), *map(cell, row)] for name, *row in table.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
