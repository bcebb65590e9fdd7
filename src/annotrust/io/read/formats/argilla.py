"""Argilla 2's records, nested or flattened.

Metadata called `id` replaces the record's own. Different records that then share an id stay
separate items, named `ID:HASH`.
"""

from collections.abc import Iterator

from annotrust.io.read.formats.identity import with_distinct_ids
from annotrust.io.read.formats.tool import Answer, Row, Tool, scalars
from annotrust.io.read.tables.table import Record, Table

_USERS = ".responses.users"
_OWN = ("id", "status", "_server_id")


def _is_nested(table: Table) -> bool:
    return table.has("fields", "responses")


def _recognises(table: Table) -> bool:
    return _is_nested(table) or any(str(column).endswith(_USERS) for column in table.columns)


def _answers(row: Row) -> Iterator[Answer]:
    table, _, record = row
    if _is_nested(table):
        fields = {**record.get("metadata", {}), **record["fields"]}
        responses = record.get("responses", {})
    else:
        fields = {k: v for k, v in record.items() if "." not in k and k not in _OWN}
        questions = [name.removesuffix(_USERS) for name in record if name.endswith(_USERS)]
        responses = {question: _flat_responses(record, question) for question in questions}
    fields = scalars(fields)
    yield Answer(row=row, item=record["id"], fields=fields)
    for question, given in responses.items():
        for response in given or []:
            status = response.get("status")
            yield Answer(
                row=row,
                item=record["id"],
                annotator=response["user_id"],
                values={question: response.get("value")},
                skip=status if status in ("draft", "discarded") else None,
                only=question,
            )


def _flat_responses(record: Record, question: str) -> list[Record]:
    users, values = record[question + _USERS], record[f"{question}.responses"]
    if not isinstance(users, list):
        raise TypeError("the responses are not lists, as they are in JSON")
    statuses = record.get(f"{question}.responses.status") or [None] * len(users)
    return [
        {"user_id": user, "value": value, "status": status}
        for user, value, status in zip(users, values, statuses, strict=True)
    ]


def _advice(table: Table) -> list[str]:
    if not _is_nested(table):
        return []
    return [
        "Argilla's nested export does not say which responses are drafts or discarded, so all of "
        "them count. The flat export, records.to_list(flatten=True), does say."
    ]


ARGILLA = Tool(
    name="argilla",
    recognises=_recognises,
    answers=_answers,
    revise=with_distinct_ids,
    advice=_advice,
)
