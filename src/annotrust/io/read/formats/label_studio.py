"""Label Studio: the full JSON export, and the flat JSON-MIN and CSV.

Choices, ratings, numbers, pairwise choices and taxonomies (`Animal > Cat`) are read. Deleted users
cannot be told apart, so their answers are skipped. The flat exports do not say which columns are
answers. There a question is a column that differs within an item, or else the only one that is
neither an address nor different on every item.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotrust.io.read.formats.tool import Answer, Control, Row, Timing, Tool, is_true, prefixed
from annotrust.io.read.formats.values import is_json_text, parsed
from annotrust.io.read.tables.table import Record, Table, spell

VALUE_KEYS = {
    "choices": "choices",
    "rating": "rating",
    "number": "number",
    "pairwise": "selected",
    "taxonomy": "taxonomy",
}
"""The types of control that give one label, and where each keeps it in a result's `value`."""
PATH_JOINER = " > "
"""What stands between the levels of a taxonomy in a label."""
ORIGINAL_SIZE = ("original_width", "original_height")
"""The keys for the size of the image, in percent of which a region is given."""

_PLACES = ("start", "x", "points")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_DELETED = "by deleted users"


def _is_full(table: Table) -> bool:
    lists = ("annotations", "completions", "predictions")
    return any(table.has("data", name) for name in lists) or _is_stored(table)


def _is_stored(table: Table) -> bool:
    """Cloud storage can get one annotation per file, with its task inside."""
    return table.has("task", "result", "completed_by")


def _is_flat(table: Table) -> bool:
    return table.has("annotation_id", "annotator", "id", "lead_time")


def _answers(row: Row) -> Iterator[Answer]:
    table, _, task = row
    if not _is_full(table):
        yield _flat_answer(row)
        return
    if _is_stored(table):
        task = {**task["task"], "annotations": [task]}
    elif not (table.has("annotations") or table.has("completions")):
        return  # A file of predictions, meant for import.
    item, fields = task["id"], task["data"]
    yield Answer(row=row, item=item, fields=fields)
    for annotation in task.get("annotations") or task.get("completions") or []:
        values, controls = _results(annotation.get("result") or [])
        who = annotation.get("completed_by")
        who = who.get("id", who.get("email")) if isinstance(who, dict) else who
        skip = _reason_to_skip(annotation) or (_DELETED if who is None else None)
        yield Answer(
            row=row,
            item=item,
            annotator=who,
            values=values,
            fields={name: value for name, value in fields.items() if name not in values},
            gold=values if is_true(annotation.get("ground_truth")) and not skip else {},
            skip=skip,
            minor=[q for q in values if _is_minor(controls[q])],
            id=annotation.get("id"),
            timing=_timing(annotation),
            controls=controls,
        )


def _results(results: list[Record]) -> tuple[dict[str, list[Any]], dict[str, Control]]:
    values: dict[str, list[Any]] = defaultdict(list)
    controls = {}
    for result in results:
        if value := result.get("value"):  # A relation between two spans has none.
            value = {key: result[key] for key in ORIGINAL_SIZE if key in result} | value
            question, (control, options) = spell(result["from_name"]), _options(value)
            values[question] += options
            controls[question] = Control(
                control or _other_type(result), spell(result.get("to_name")) or None
            )
    return values, controls


def _options(value: Record) -> tuple[str | None, list[Any]]:
    """The type of control that gave `value`, and what was chosen. Spans and the like stay whole."""
    # A choice about one region is no answer about the whole item.
    for control, key in VALUE_KEYS.items() if value.keys().isdisjoint(_PLACES) else ():
        if key in value:
            options = value[key] if isinstance(value[key], list) else [value[key]]
            if control == "taxonomy":
                options = [PATH_JOINER.join(path) for path in options]
            return control, options
    return None, [value]


def _other_type(result: Record) -> str:
    kind, is_whole = (
        spell(result.get("type")) or "labels",
        result["value"].keys().isdisjoint(_PLACES),
    )
    return kind if is_whole or kind.endswith("labels") else f"{kind} per region"


def _is_minor(control: Control) -> bool:
    return control.type not in ("choices", "rating")


def _reason_to_skip(annotation: Record) -> str | None:
    if is_true(annotation.get("was_cancelled")) or is_true(annotation.get("skipped")):
        return "cancelled"
    reviews = [review for review in annotation.get("reviews") or [] if isinstance(review, dict)]
    latest = max(reviews[::-1], key=lambda review: review.get("created_at") or "", default={})
    return "rejected" if latest.get("accepted") is False else None


def _timing(annotation: Record) -> Timing:
    return Timing(end=annotation.get("created_at"), seconds=annotation.get("lead_time"))


def _flat_answer(row: Row) -> Answer:
    record = row.cells
    cells = {name: cell for name, cell in record.items() if not _is_bookkeeping(name, cell)}
    values, controls = dict(cells), {}
    for name, cell in cells.items():
        found = parsed(cell, row.table.limits)
        parts = found if isinstance(found, list) else [found]
        if len(parts) == 1 and isinstance(parts[0], dict) and len(parts[0]) == 1:
            control, options = _options(parts[0])
            # An input can be an object too, but the exporter lists all results but choices.
            if control is not None and (control == "choices") != (parts is found):
                values[name], controls[name] = options, Control(control)
    # The exporter spells a deleted user as Python does.
    annotator = None if record.get("annotator") == "None" else record.get("annotator")
    is_labelled = annotator is not None or "annotation_id" in record
    inputs = {k: v for k, v in cells.items() if k not in controls and not k.startswith("_data_")}
    return Answer(
        row=row,
        item=record["id"],
        annotator=annotator,
        values=values if is_labelled else {},
        fields={**inputs, **prefixed(cells, "_data_")},
        skip=_DELETED if is_labelled and annotator is None else None,
        id=record.get("annotation_id"),
        timing=_timing(record),
        controls=controls,
    )


def _is_bookkeeping(name: str, cell: Any) -> bool:
    """A project may have a question with the name of one of the Enterprise edition's columns."""
    if name == "agreement":
        return str(cell).replace(".", "", 1).isdigit()
    if name in ("history", "reviews"):
        return "id" in str(cell) and (is_json_text(cell) or isinstance(cell, list))
    return name in _BOOKKEEPING


def _task_ids(tables: list[Table]) -> dict[str, bool]:
    """In CSV, a data field called id takes the task id's place, and nothing shows that it did."""
    return {"has_task_ids": all(_is_full(table) or table.unit == "record" for table in tables)}


LABEL_STUDIO = Tool(
    name="label-studio",
    recognises=lambda table: _is_full(table) or _is_flat(table),
    answers=_answers,
    source=_task_ids,
)
