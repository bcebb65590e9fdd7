"""Write measured figures into `docs/evidence`.

Each part has one place there. It is between `<!-- name -->` and `<!-- end -->` on some page, or
for a long table the file `tables/name.csv`.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

EVIDENCE = Path(__file__).resolve().parents[1] / "docs" / "evidence"
IMAGES = EVIDENCE.parent / "images"


def show(prefix: str, parts: Mapping[str, str], *, publish: bool, folder: Path = EVIDENCE) -> None:
    """Print each part. With `publish`, also put it in the place named `prefix-part`."""
    for name, part in parts.items():
        print(f"{name}\n\n{part}\n", flush=True)
        if publish:
            _fill(folder, _name(prefix, name), part)


def published(prefix: str, part: str) -> pd.DataFrame:
    """The cells of a table as they stand now."""
    path, found = place_of(_name(prefix, part))
    return _cells(found[1]) if found else pd.read_csv(path, dtype=str).set_index("row")


def place_of(name: str, folder: Path = EVIDENCE) -> tuple[Path, re.Match[str] | None]:
    """The page and what stands at that mark, or else the CSV file."""
    for page in folder.glob("*.md"):
        marked = rf"<!-- {re.escape(name)} -->\n(.*?)<!-- end -->"
        if found := re.search(marked, page.read_text(encoding="utf-8"), re.DOTALL):
            return page, found
    if not (path := folder / "tables" / f"{name}.csv").is_file():
        raise ValueError(f"No page in {folder} is marked <!-- {name} -->, and there is no {path}.")
    return path, None


def _name(prefix: str, part: str) -> str:
    return re.sub("[ _]", "-", f"{prefix}-{part}")


def _fill(folder: Path, name: str, part: str) -> None:
    path, found = place_of(name, folder)
    if found:
        text = f"{found.string[: found.start(1)]}{part}\n{found.string[found.end(1) :]}"
        path.write_text(text, encoding="utf-8")
    else:
        _cells(part).to_csv(path, encoding="utf-8", lineterminator="\n")


def _cells(table: str) -> pd.DataFrame:
    header, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in table.splitlines())
    return pd.DataFrame(rows, columns=["row", *header[1:]]).set_index("row")


def markdown(table: pd.DataFrame, digits: int = 1) -> str:
    def cell(value):
        if pd.isna(value):
            return ""
        return f"{value:z.{digits}f}" if isinstance(value, float) else str(value)

    lines = [["", *table.columns], ["---", *["---:"] * table.shape[1]]]
    lines += [[str(name), *map(cell, row)] for name, *row in table.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
