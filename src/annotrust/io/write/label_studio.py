"""Results as Label Studio's predictions: inside tasks to import, and for the tasks that it has."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from math import isfinite
from typing import Any

from annotrust.core.arrays import Floats
from annotrust.core.errors import SettingError
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses
from annotrust.core.source import Source
from annotrust.core.version import __version__
from annotrust.io.read.formats.content import is_address
from annotrust.io.read.formats.fields import RENAMED
from annotrust.io.read.formats.label_studio import PATH_JOINER, VALUE_KEYS
from annotrust.io.read.formats.values import is_json_text
from annotrust.io.write.atomic import Writer
from annotrust.io.write.tables import write_json


def result_value(label: str, control: str) -> dict[str, Any]:
    """The `value` of a result that gives one label."""
    return {VALUE_KEYS[control]: _value(label, control)}


def prediction_files(
    data: Responses,
    method: str,
    control: str,
    values: Iterable[list[dict[str, Any]]],
    scores: Floats,
    *,
    from_name: str | None = None,
    to_name: str | None = None,
) -> dict[str, Writer]:
    """A prediction per item, from the `value` of each of its results and a score from 0 to 1.

    The names are those of the project's control tag and of the object tag that it is about.
    """
    source = data.source
    tags = {
        "from_name": from_name or source.question or "label",
        "to_name": to_name or source.to_name or source.text or _likely_object(data),
        "type": control,
    }
    predictions = [
        {
            "model_version": f"annotrust-{__version__}-{method}",
            "score": min(score, 1.0),
            "result": [{**tags, "value": value} for value in own],
        }
        for own, score in zip(values, scores.tolist(), strict=True)
    ]
    files: dict[str, list[dict[str, Any]]] = {}
    if data.content.text is not None or len(data.item_fields.columns) or not _has_task_ids(source):
        files["label_studio_tasks.json"] = [
            {"data": fields, "predictions": [prediction]}
            for fields, prediction in zip(_task_data(data), predictions, strict=True)
        ]
    if _has_task_ids(source):
        files["label_studio_predictions.json"] = [
            {"task": int(task), **prediction}
            for task, prediction in zip(as_text(data.items), predictions, strict=True)
            if task.isdecimal()
        ]
    return {name: partial(write_json, value=records) for name, records in files.items()}


def label_studio_warnings(source: Source) -> list[str]:
    if source.has_task_ids is not False:
        return []
    return [
        "Wrote no predictions for the project's existing tasks. In a CSV export, the id may be a "
        "field of your data and not the task id, so they could land on other tasks. Export JSON "
        "or JSON-MIN for those, or import label_studio_tasks.json as new tasks."
    ]


def _has_task_ids(source: Source) -> bool:
    """Only a full export names the tags, which is all that an earlier stored result tells."""
    is_sure = source.has_task_ids or (source.has_task_ids is None and source.to_name)
    return bool(is_sure) and source.item is None


def _likely_object(data: Responses) -> str:
    """Most projects name an object tag after the field that it shows."""
    fields = data.item_fields.items() if data.content.text is None else ()
    return next((str(k) for k, cells in fields if is_address(str(cells.iloc[0]))), "text")


def _value(label: str, control: str) -> Any:
    try:
        match control:
            case "rating":
                return int(label)
            case "number":
                return int(label) if label.lstrip("-").isdecimal() else float(label)
            case "taxonomy":
                return [label.split(PATH_JOINER)]
            case _:
                return label if control == "pairwise" else [label]
    except ValueError as error:
        raise SettingError(
            f"The project asks for a {control}, which the class {label!r} is not. "
            "Mend that label, or leave the label-studio export out."
        ) from error


def _task_data(data: Responses) -> Iterator[dict[str, Any]]:
    """Every field of each item, since a project needs all those that its tags show."""
    source, content = data.source, data.content
    own_names = {renamed: name for name, renamed in RENAMED.items()}
    columns: dict[str, Any] = {"item": as_text(data.items)}
    for name, cells in data.item_fields.items():
        filled = cells.astype(object).where(cells.notna(), "")
        columns[own_names.get(name, name)] = map(_json_value, filled)
    texts = {
        source.text or "text": content.text,
        source.text_pair or "text_pair": content.text_pair,
    }
    columns |= {name: cells for name, cells in texts.items() if cells is not None}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _json_value(cell: Any) -> Any:
    """Lists and objects are kept as JSON text among the fields."""
    if is_json_text(cell):
        with suppress(ValueError):
            return json.loads(cell, parse_constant=str)
    is_plain = isinstance(cell, int) or (isinstance(cell, float) and isfinite(cell))
    return cell if is_plain else str(cell)
