"""The review page: a sheet to rule on, one unit at a time, as one offline HTML file.

So that a slip rules on nothing unread, a held key and a double click count once, and Enter does
nothing within 0.3 seconds of a ruling. Rulings and drafts are kept in the browser's local storage,
under a hash of the whole sheet, so that no other sheet sees them.
"""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from markupsafe import Markup

from annotrust.analysis.review import OWN_COLUMNS
from annotrust.core.rulings import SAMPLE
from annotrust.io import formulas
from annotrust.report.fields import Field, cell_text, fields_of
from annotrust.report.pictures import addresses, side_among
from annotrust.report.review.content import TEXTS, Content
from annotrust.report.review.editor import Editor
from annotrust.report.templating import asset, template
from annotrust.report.wording import clip


class Question(NamedTuple):
    """A row of the sheet. On a sample row, the last three are hidden until it is ruled."""

    name: str
    is_sample: bool
    content: Content
    opinions: Markup
    reasons: list[str]
    other_opinions: list[Field]


def render_review(sheet: pd.DataFrame, editor: Editor[Any], download: str) -> str:
    """The page on which a person rules on `sheet`, whose index has the codes of its units.

    `download` is the name under which it saves the filled-in sheet.
    """
    cells = sheet.astype(object).map(cell_text).rename(columns=str)
    about = [clip(cells[name].iloc[0], 120) for name in ("question", "reviewer") if name in cells]
    return template("review.html").render(
        title=" · ".join(["Review", *about]),
        questions=list(_questions(cells, editor)),
        editor=editor,
        TEXTS=TEXTS,
        address_of=addresses(editor.measure.data, side_among(len(sheet))),
        job=_job(cells, editor) | {"download": download},
        style=asset("base.css", "review.css", *editor.styles),
        script=asset("common.js", "history.js", "keypad.js", editor.script, "review.js"),
    )


def _job(cells: pd.DataFrame, editor: Editor[Any]) -> dict[str, Any]:
    """Everything that the page's scripts need to know."""
    units, measure = cells.index.to_numpy(), editor.measure
    is_ruled, is_sample = (cells["ruling"] != "").to_numpy(), cells["purpose"] == SAMPLE
    rulings = iter(editor.values(measure.data.known[units[is_ruled]]))
    suggestions = editor.values(measure.final(units))
    table = [_guarded(row) for row in (list(cells), *cells.to_numpy().tolist())]
    return {
        "id": sha256(json.dumps([table, editor.classes]).encode()).hexdigest(),
        "table": table,
        "formula": [formulas.FORMULA, formulas.HARMLESS],
        "unit": measure.data.UNIT,
        "rows": [
            {
                "name": clip(name),
                "isSample": sampled,
                "ruling": next(rulings) if ruled else None,
                "suggestion": None if sampled else suggestion,
            }
            for name, sampled, ruled, suggestion in zip(
                cells["item"], is_sample, is_ruled, suggestions, strict=True
            )
        ],
        "classes": editor.classes,
        "none": editor.none,
        "settings": editor.settings(units),
    }


def _questions(cells: pd.DataFrame, editor: Editor[Any]) -> Iterator[Question]:
    shown = [name for name in cells if name in ("item", *TEXTS) or name not in OWN_COLUMNS]
    hidden = editor.hidden(cells)
    opinions = editor.opinions(cells.index.to_numpy())
    for row, own in zip(cells.to_dict("records"), opinions, strict=True):
        yield Question(
            name=row["item"],
            is_sample=row["purpose"] == SAMPLE,
            content=editor.content({name: row[name] for name in shown if name not in hidden}),
            opinions=own,
            reasons=row.get("reasons", "").splitlines(),
            other_opinions=fields_of((name, row[name]) for name in hidden),
        )


def _guarded(cells: list[str]) -> list[str]:
    return list(formulas.guard(pa.array(cells, pa.large_string())).to_pylist())
