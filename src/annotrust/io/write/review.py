"""The review sheet as a workbook, with a drop-down for the ruling."""

from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.core.rulings import SAMPLE
from annotrust.io.read.tables.table import spell
from annotrust.io.write.tables import XLSX_CELL, save_workbook, xlsx_text

WIDTHS = {"text": 60, "text_pair": 60, "votes": 45, "reasons": 60, "purpose": 10}
USUAL_WIDTH = 18


def write_review_workbook(
    path: Path, sheet: pd.DataFrame, classes: Sequence[str], hidden: Sequence[str]
) -> None:
    """Every cell is text, so that a spreadsheet runs no formula and respells no id.

    A sampled row hides the columns `hidden` until it is ruled, as it does the votes.
    """
    save_workbook(path, partial(_build, sheet, classes, hidden))


def _build(
    sheet: pd.DataFrame, classes: Sequence[str], hidden: Sequence[str], saved: BytesIO
) -> None:
    from openpyxl import Workbook
    from openpyxl.formatting.rule import Rule
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.styles.differential import DifferentialStyle
    from openpyxl.styles.numbers import NumberFormat
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    rows, choices = book.active, book.create_sheet("classes")
    rows.title, rows.freeze_panes, choices.sheet_state = "review", "B2", "hidden"
    _fill(rows, [list(sheet.columns), *sheet.itertuples(index=False)])
    _fill(choices, [[name] for name in classes])

    letter = {name: get_column_letter(k + 1) for k, name in enumerate(sheet.columns)}
    ruling, last = letter["ruling"], len(sheet) + 1
    for name, column in letter.items():
        rows.column_dimensions[column].width = WIDTHS.get(name, USUAL_WIDTH)
        rows[f"{column}1"].font = Font(bold=True)
        for cell in rows[column]:
            cell.alignment = Alignment(wrap_text=name not in ("votes", "reasons"), vertical="top")
    for cell in rows[ruling][1:]:
        cell.fill = PatternFill("solid", fgColor="FFF6D6")

    listed = f"classes!$A$1:$A${len(classes)}"
    drop_down = DataValidation("list", listed, allow_blank=True, showErrorMessage=True)
    drop_down.errorStyle, drop_down.error = "warning", "No annotator gave this class."
    drop_down.add(f"{ruling}2:{ruling}{last}")
    if classes:
        rows.add_data_validation(drop_down)

    # A sampled item is judged unprompted: this format shows nothing until it has a ruling.
    unseen = DifferentialStyle(numFmt=NumberFormat(200, ";;;"))
    is_waiting = f'AND(${letter["purpose"]}2="{SAMPLE}",${ruling}2="")'
    hints = f"{letter['suggestion']}2:{letter.get('reasons', letter['votes'])}{last}"
    hints += "".join(f" {letter[name]}2:{letter[name]}{last}" for name in hidden)
    rows.conditional_formatting.add(hints, Rule("expression", formula=[is_waiting], dxf=unseen))
    book.save(saved)


def _fill(sheet: Any, rows: Sequence[Sequence[Any]]) -> None:
    for r, row in enumerate(rows, 1):
        for c, value in enumerate(row, 1):
            text = xlsx_text(spell(value))
            if len(text) > XLSX_CELL:
                text = text[: XLSX_CELL - 1] + "…"
            cell = sheet.cell(r, c, text or None)
            cell.data_type, cell.number_format = "s" if text else "n", "@"
