"""The parts of a `Result` that come from the layers above the core."""

from pathlib import Path
from typing import Any

import pandas as pd

from annotrust.analysis.audit import annotator_table
from annotrust.analysis.explanation import explain
from annotrust.analysis.summary import summarize
from annotrust.api.writing import write
from annotrust.core.result import Result


class ResultServices:
    """Implements `annotrust.core.result.Services`."""

    def annotators(self, result: Result) -> pd.DataFrame:
        return annotator_table(result)

    def summary(self, result: Result) -> dict[str, Any]:
        return summarize(result)

    def explain(self, result: Result, item: Any) -> pd.DataFrame:
        return explain(result, item)

    def write(self, result: Result, folder: Path, **options: Any) -> list[Path]:
        from annotrust.report import render

        return write(result, folder, render, **options)

    def notebook_html(self, result: Result) -> str:
        from annotrust.report import notebook_html

        return notebook_html(result)
