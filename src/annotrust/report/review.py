"""The review page: a sheet to rule on, one item at a time, as one offline HTML file."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from annotrust.analysis.review import OWN_COLUMNS
from annotrust.core.rulings import SAMPLE
from annotrust.io.formulas import guard
from annotrust.report.fields import Field, cell_text, fields_of
from annotrust.report.templating import asset, template
from annotrust.report.wording import clip

TEXTS = ("text", "text_pair")
DIGITS, LETTERS = "1234567890", "abcdefghijklmnopqrtvwxyz"  # S skips and U undoes.
MAX_KEYS = 10
MEDIA = ("image", "audio", "video")


class Question(NamedTuple):
    """A row of the sheet. On a sample item, the last four are hidden until it is ruled."""

    item: str
    is_sample: bool
    texts: list[str]
    media: list[Field]
    fields: list[Field]
    suggestion: str
    votes: str
    reasons: list[str]
    opinions: list[Field]
    """The fields that hold a class, such as a model's prediction."""


def render_review(sheet: pd.DataFrame, classes: Sequence[str], *, none: str | None = None) -> str:
    """The page on which a person rules on the rows of `sheet`, and then downloads it as CSV.

    With `none`, a ruling is any number of the classes, or that word for none of them.
    """
    names = [cell_text(name) for name in classes]
    columns, rows = [str(name) for name in sheet.columns], _rows(sheet)
    cells = pd.DataFrame(rows, columns=columns, dtype=object)
    others = [name for name in columns if name not in OWN_COLUMNS]
    opinions = [name for name in others if cells[name].isin([*names, ""]).all()]
    return template("review.html").render(
        questions=[_question(dict(zip(columns, row, strict=True)), opinions) for row in rows],
        classes=names,
        keys=class_keys(names),
        sheet=sheet_for_script(sheet, names) | ({"none": none} if none else {}),
        style=asset("base.css", "review.css"),
        script=asset(
            "progress.js", "review_shell.js", "sets.js" if none else "single.js", "review.js"
        ),
    )


def sheet_for_script(sheet: pd.DataFrame, classes: Sequence[str]) -> dict[str, object]:
    """A ruling starts with a class, so the script needs no guard of its own against formulas."""
    table = {
        "header": _guarded([str(name) for name in sheet.columns]),
        "rows": [_guarded(row) for row in _rows(sheet)],
        "classes": _guarded(list(classes)),
    }
    about = [clip(sheet[name].iloc[0], 120) for name in ("question", "reviewer") if name in sheet]
    checksum = sha256(json.dumps(table).encode()).hexdigest()
    return {
        **table,
        "id": checksum,
        "download": sheet.attrs.get("download", "rulings.csv"),
        "title": " · ".join(["Review", *about]),
    }


def _rows(sheet: pd.DataFrame) -> list[list[str]]:
    return [[cell_text(value) for value in row] for row in sheet.itertuples(index=False)]


def _question(row: dict[str, str], opinions: list[str]) -> Question:
    others = fields_of((name, row[name]) for name in row if name not in OWN_COLUMNS)
    # Some tools give an image's address as the item's id or as its text.
    own = fields_of(
        (name, row.get(name)) for name in ("item", *TEXTS) if " " not in row.get(name, "")
    )
    media = [field for field in others if field.kind in MEDIA and field.name not in opinions]
    return Question(
        item=row["item"],
        is_sample=row["purpose"] == SAMPLE,
        texts=[row[name] for name in TEXTS if row.get(name)],
        media=media or [field for field in own if field.kind in MEDIA],
        fields=[field for field in others if field not in media and field.name not in opinions],
        suggestion=row["suggestion"],
        votes=row["votes"],
        reasons=row.get("reasons", "").splitlines(),
        opinions=[field for field in others if field.name in opinions],
    )


def class_keys(classes: list[str]) -> list[str]:
    """The key of each class. There are none where the classes are so many that they are typed."""
    own = [name.lower() for name in classes]
    if len(set(own) & set(DIGITS + LETTERS)) == len(classes):
        return own
    if len(classes) > MAX_KEYS:
        return []
    # Nobody should have to press 1 for a class that is called 0.
    has_numbers = any(name.lstrip("+-")[:1].isdigit() for name in classes)
    return list((LETTERS if has_numbers else DIGITS)[: len(classes)])


def _guarded(cells: list[str]) -> list[str]:
    return list(guard(pa.array(cells, pa.large_string())).to_pylist())
