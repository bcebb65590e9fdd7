"""Public data sets, downloaded on request, checked and written in annotrust's layout.

Few of the sets state a licence, so check with their authors before you pass one on. Some share
items: `cf`, `cf-amt` and `weather`; `sp` and `sp-amt`; `relevance` and `trec`; and the three
`zencrowd` sets.

In `weather`, the workers' places are dropped and handles become `@user`. `trec-questions` keeps
only the coarse class. In `rte-texts`, `text` is the premise and `text_pair` the hypothesis.
`sentence-classification` is the part that Li et al. (2019) used, going by their class counts, and
its gold is one annotator's label.
"""

import tomllib
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.core.cache import cache_folder
from annotrust.core.errors import check_choice
from annotrust.datasets.download import fetch
from annotrust.datasets.layouts import LAYOUTS, Original
from annotrust.datasets.spans import SPAN_LAYOUTS
from annotrust.io.write.atomic import Writer, write_files
from annotrust.io.write.ownership import write_job

__all__ = ["Dataset", "available", "get"]


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A data set's files, ready for `annotrust.read`. One that it does not have is None."""

    name: str
    credit: str
    """Who made it, where it came from, and its licence."""
    gold: Path
    annotations: Path | None = None
    items: Path | None = None


def available() -> pd.DataFrame:
    """Per data set: what it is `about`, the `bytes` to download and its `credit`.

    >>> annotrust.datasets.available().loc["weather", "about"]
    """
    rows = [
        (name, entry["about"], sum(file["size"] for file in entry["files"]), entry["credit"])
        for name, entry in _catalogue().items()
    ]
    return pd.DataFrame(rows, columns=["name", "about", "bytes", "credit"]).set_index("name")


def get(name: str, *, out: str | PathLike[str] | None = None) -> Dataset:
    """Download a data set, unless it is cached, and write it into `out` or else the cache.

    `ANNOTRUST_CACHE` moves the cache. `ANNOTRUST_DATA_URL` names a mirror, in place of the scheme
    and host of each address.

    >>> weather = annotrust.datasets.get("weather")  # doctest: +SKIP
    >>> result = annotrust.aggregate(weather.annotations, items=weather.items)  # doctest: +SKIP
    """
    check_choice("The data set", name, _catalogue())
    entry = _catalogue()[name]
    originals = [Original(Path(file["url"]).stem, fetch(**file)) for file in entry["files"]]
    tables = (LAYOUTS | SPAN_LAYOUTS)[entry["layout"]](*originals)
    # These are inputs, so they stay exact, with no apostrophes for a spreadsheet's sake.
    writers: dict[str, Writer] = {
        f"{kind}.csv": partial(table.to_csv, index=False) for kind, table in tables.items()
    }
    writers["SOURCE.md"] = lambda path: path.write_text(_source(name, entry), encoding="utf-8")
    if out is None:
        paths = write_files(cache_folder() / name, writers)
    else:
        paths = write_job(out, "datasets", writers)
    return Dataset(name=name, credit=entry["credit"], **dict(zip(tables, paths, strict=False)))


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads((files(__name__) / "catalogue.toml").read_text(encoding="utf-8"))


def _source(name: str, entry: dict[str, Any]) -> str:
    originals = "".join(f"- {file['url']} (SHA-256 {file['sha256']})\n" for file in entry["files"])
    return f"# {name}\n\n{entry['about']}. {entry['credit']}\n\nConverted from:\n\n{originals}"
