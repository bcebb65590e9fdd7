"""The tools that results can be exported for, and MACE's output files."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.core.errors import SettingError, preview
from annotrust.core.ids import as_text, locate
from annotrust.io.write.atomic import Writer, lines_writer
from annotrust.io.write.label_studio import prediction_files, result_value
from annotrust.io.write.mturk import marked_batch
from annotrust.kinds.choice.result import ChoiceResult


def label_studio(result: ChoiceResult, **names: str | None) -> dict[str, Writer]:
    """One class per item."""
    control = result.data.source.control or "choices"
    values = [[result_value(label, control)] for label in as_text(result.data.classes)]
    chosen = (values[label] for label in result.measure.winners[0])
    return prediction_files(
        result.data, result.model.method.name, control, chosen, result.measure.confidence, **names
    )


def mace(result: ChoiceResult) -> dict[str, Writer]:
    """A line per item and a number per annotator, in the order of the input or the tables."""
    data, labels = result.data, as_text(result.data.classes)
    if broken := [label for label in labels if len(label.splitlines()) > 1]:
        raise SettingError(f"MACE's files cannot hold {preview(broken)}, which has a line break.")
    rows: Ints = np.arange(data.n_items)
    columns: Ints = np.arange(data.n_annotators)
    if data.source.n_columns is not None and (first := data.source.first_row):
        # Position is the only id, so a line or column without answers comes back blank.
        rows = locate(pd.RangeIndex(data.source.n_rows) + first, data.items)
        columns = locate(pd.RangeIndex(data.source.n_columns) + first, data.annotators)

    def predictions() -> Iterable[str]:
        return _placed(labels.take(result.measure.winners[0]), rows)

    def entropies() -> Iterable[str]:
        return _placed((abs(p[p > 0] @ np.log(p[p > 0])) for p in result.fit.posterior), rows)

    def competence() -> Iterable[str]:
        knowing = data.sum_by_annotator(result.measure.reliability) / np.maximum(
            data.per_annotator, 1
        )
        return ["\t".join(_placed(knowing, columns))]

    files = {"prediction": predictions, "entropies": entropies, "competence": competence}
    return {f"mace.{name}": lines_writer(lines) for name, lines in files.items()}


def mturk(result: ChoiceResult, *, reject: bool = False) -> dict[str, Writer]:
    return marked_batch(result.data, result.audit, reject=reject)


EXPORTS: dict[str, Callable[..., dict[str, Writer]]] = {
    "label-studio": label_studio,
    "mace": mace,
    "mturk": mturk,
    "mturk-reject": partial(mturk, reject=True),
}


def _placed(values: Iterable[Any], positions: Iterable[int]) -> list[str]:
    spelled = [*map(str, values), ""]
    return [spelled[position] for position in positions]
