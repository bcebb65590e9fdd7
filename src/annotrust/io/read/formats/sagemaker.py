"""SageMaker Ground Truth's worker responses: a file per data object, in a numbered folder.

A job's consolidation requests hold the same answers without their times, but with the objects.

Either is enough. `output.manifest` has no individual answers, and is refused.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from annotrust.core.errors import InputError
from annotrust.io.read.formats.forms import with_choices
from annotrust.io.read.formats.tool import Answer, Row, Timing, Tool
from annotrust.io.read.tables.records import parse_cell
from annotrust.io.read.tables.table import Table

_TIMES = ("acceptanceTime", "submissionTime", "timeSpentInSeconds")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d")


def _recognises(table: Table) -> bool:
    return _is_response(table) or table.has("datasetObjectId") or _is_manifest(table)


def _is_response(table: Table) -> bool:
    if table.columns == ["answers"] and _TIMESTAMP.match(table.path.stem):
        return True  # Even if nobody answered.
    lists = table.frame["answers"] if table.has("answers") else ()
    answers = (answer for found in lists if isinstance(found, list) for answer in found)
    return any(isinstance(answer, dict) and "answerContent" in answer for answer in answers)


def _is_manifest(table: Table) -> bool:
    has_label = any(table.has(f"{column}-metadata") for column in table.columns)
    return has_label and (table.has("source") or table.has("source-ref"))


def _answers(row: Row) -> Iterator[Answer]:
    table, _, cells = row
    if _is_manifest(table):
        raise InputError(
            "this is Ground Truth's output manifest, which has no individual answers. "
            "Pass the job's folder annotations instead."
        )
    if table.has("answers"):
        yield Answer(row=row, item=_object(row))
        for answer in cells["answers"]:
            yield Answer(
                row=row,
                item=_object(row),
                annotator=answer["workerId"],
                values=dict(answer["answerContent"]),
                timing=Timing(*map(answer.get, _TIMES)),
            )
    for annotation in cells.get("annotations", []) if table.has("dataObject") else []:
        shown = cells["dataObject"]
        yield Answer(
            row=row,
            item=cells["datasetObjectId"],
            annotator=annotation["workerId"],
            values=dict(parse_cell(annotation["annotationData"]["content"], table.limits)),
            fields={"text": shown.get("content"), "source-ref": shown.get("s3Uri")},
        )


def _object(row: Row) -> str:
    """A response does not name its object: the folder does, or the file if it was renamed."""
    path = row.table.path
    name = path.parent.name if "/" in row.table.name else path.stem
    if len(row.table.frame) > 1:
        return f"{name}:{row.number}"
    is_in_place = _TIMESTAMP.match(path.stem) or path.parent.parent.name.startswith("iteration")
    return (path.parent.name if is_in_place else "") or name or "0"


def _revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
    responses = [answer for answer in answers if answer.row.table.has("answers")]
    if not responses:
        return with_choices(_numbered_apart(answers))
    requests = _numbered_apart([a for a in answers if not a.row.table.has("answers")])
    # The worker has to match too, so that no item can get another's text.
    fields = {(answer.item, answer.annotator): answer.fields for answer in requests}
    return with_choices(
        [
            replace(answer, fields=fields.get((answer.item, answer.annotator), {}))
            for answer in _numbered_apart(responses)
            if answer.annotator or not answer.row.cells["answers"]
        ]
    )


def _numbered_apart(answers: list[Answer]) -> list[Answer]:
    """Where iterations or jobs use the same numbers, an item is named by those folders too."""
    places = [_place(answer) for answer in answers]
    by_item = defaultdict(set)
    for answer, place in zip(answers, places, strict=True):
        by_item[answer.item].add(place)
    if all(len(found) == 1 for found in by_item.values()):
        return answers
    differing = [k for k in range(2) if len({place[k] for place in places}) > 1]
    return [
        replace(answer, item="/".join([*(place[k] for k in differing), answer.item]))
        for answer, place in zip(answers, places, strict=True)
    ]


def _place(answer: Answer) -> tuple[str, str]:
    """The job and the iteration, as in JOB/annotations/worker-response/ITERATION/OBJECT."""
    folders = ("", *answer.row.table.path.parts[:-1])
    ours = ("annotations", "worker-response", "consolidated-annotation", "consolidation-request")
    end = max((k for k, name in enumerate(folders) if name.startswith("iteration")), default=0)
    job = next((name for name in folders[:end][::-1] if name not in ours), "")
    return job, folders[end]


SAGEMAKER = Tool(name="sagemaker", recognises=_recognises, answers=_answers, revise=_revise)
