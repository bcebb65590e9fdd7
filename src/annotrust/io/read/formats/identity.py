"""Keeping items apart where a tool gives several of them one id."""

import hashlib
import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

from annotrust.core.errors import preview
from annotrust.io.read.formats.tool import Answer


def digest(value: Any) -> str:
    """A short name for a value, which is the same in every file and run."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def with_distinct_ids(answers: list[Answer], wanted: str | None) -> list[Answer]:
    """Tell apart records whose id was replaced by metadata, as Argilla and doccano do."""
    records: dict[int, str] = {}
    for answer in answers:  # A record's first answer has its fields.
        if id(answer.row) not in records:
            records[id(answer.row)] = digest([answer.fields, answer.row.cells.get("_server_id")])
    contents = [records[id(answer.row)] for answer in answers]
    by_id = defaultdict(set)
    for answer, content in zip(answers, contents, strict=True):
        by_id[answer.row.table, answer.item].add(content)
    shared = {item for (_, item), found in by_id.items() if len(found) > 1}
    warning = (
        f"Different records have the same id, such as {preview(sorted(shared)[:3])}, as happens "
        "when metadata is called id. Each is an item, named by that id and a hash of its content."
    )
    return kept_apart(answers, contents, shared, warning)


def kept_apart(
    answers: list[Answer], contents: list[str], shared: set[str], warning: str
) -> list[Answer]:
    """Add the hash of its content to the id of each item whose id is `shared`."""
    return [
        replace(
            answer, item=f"{answer.item}:{content}", warnings=dict.fromkeys(answer.values, warning)
        )
        if answer.item in shared
        else answer
        for answer, content in zip(answers, contents, strict=True)
    ]
