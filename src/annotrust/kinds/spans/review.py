"""The review page for spans, on which a person selects words and gives them a class."""

import pandas as pd

from annotrust.core.spans import Spans
from annotrust.report.review import class_keys, sheet_for_script
from annotrust.report.templating import asset, template


def review_page(sheet: pd.DataFrame, data: Spans) -> str | None:
    if data.content.text is None:
        return None
    classes = data.class_names
    return template("span_review.html").render(
        classes=classes,
        keys=class_keys(classes),
        # Offsets count in the texts as they are, which the sheet's guarded cells are not.
        job={
            "sheet": sheet_for_script(sheet, classes),
            "classes": classes,
            "texts": sheet["text"].tolist(),
        },
        style=asset("base.css", "review.css", "spans.css"),
        script=asset("progress.js", "review_shell.js", "span_review.js"),
    )
