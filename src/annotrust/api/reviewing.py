"""`review`: the sheet to rule on, and the files that a reviewer gets."""

from contextlib import suppress
from functools import partial
from itertools import count
from os import PathLike
from pathlib import Path

import pandas as pd

from annotrust.analysis.review import review_sheet
from annotrust.core.errors import SettingError, check_choice
from annotrust.io.write.atomic import Writer, check_destination
from annotrust.io.write.ownership import check_job, write_job
from annotrust.io.write.review import write_review_workbook
from annotrust.io.write.tables import write_table
from annotrust.pipeline.results import Result
from annotrust.registry import kind_of
from annotrust.report.review import render_review


def review(
    result: Result,
    *,
    doubtful: int = 50,
    sample: int = 100,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """A sheet to rule on. Fill in its `ruling` column, and pass it to `aggregate` as `rulings`.

    The columns are `item`, `purpose`, the texts and other columns of the items, `ruling`,
    `suggestion` and `votes`. Keep every sheet, and pass them all: each round adds to the last.

    Parameters
    ----------
    doubtful
        How many of the least confident items to add. Their rulings mend the most errors.
    sample
        How many more items to draw at random, which measure accuracy. One that already has a
        known answer comes with its ruling filled in, since leaving it out would bias the sample.
    seed
        The same result and seed give the same sheet.
    out
        Also write the sheet to this `.xlsx` or `.csv` file, or into this folder, with a page for
        ruling by keyboard beside it. `attrs["paths"]` then has both.

    Examples
    --------
    >>> sheet = annotrust.review(result, doubtful=5, sample=20)
    """
    sheet = review_sheet(result, doubtful=doubtful, sample=sample, seed=seed)
    if out is not None:
        sheet.attrs["paths"] = _write(sheet, result, Path(out).expanduser())
    return sheet


def _write(sheet: pd.DataFrame, result: Result, out: Path) -> list[Path]:
    if not sheet["ruling"].isna().any():
        raise SettingError("There is nothing to rule on: every chosen item has a known answer.")
    path = _unused_sheet(out) if out.is_dir() or not out.suffix else out
    check_choice("The ending of the sheet's name", path.suffix.lower(), (".xlsx", ".csv"))
    kind = kind_of(result.data)
    classes = kind.codec.choices(result.data)
    as_workbook = partial(write_review_workbook, sheet=sheet, classes=classes)
    writers: dict[str, Writer] = {
        path.name: as_workbook
        if path.suffix.lower() == ".xlsx"
        else partial(write_table, table=sheet),
    }
    page = render_review(sheet, classes) if classes else None
    if (page := page or (kind.review_page and kind.review_page(sheet, result.data))) is not None:
        writers[f"{path.stem}.html"] = partial(Path.write_text, data=page, encoding="utf-8")
    return write_job(path.parent, f"review {path.stem}", writers, inputs=result.data.paths)


def _unused_sheet(folder: Path) -> Path:
    """`review.xlsx`, or the next in number where an earlier round has been filled in."""
    check_destination(folder, (), inputs=())
    for stem in (f"review-{k}" if k > 1 else "review" for k in count(1)):
        with suppress(SettingError):
            check_job(
                folder,
                f"review {stem}",
                [f"{stem}.{end}" for end in ("xlsx", "csv", "html")],
                inputs=(),
            )
            break
    return folder / f"{stem}.xlsx"
