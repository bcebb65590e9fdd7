"""doccano's export: one file per member, named after them.

Its CSV joins labels with `#`, so `a#b` is taken for several labels if `a` or `b` also occurs alone.
"""

from collections.abc import Iterator

from annotrust.core.errors import InputError
from annotrust.io.read.columns import candidates
from annotrust.io.read.formats.identity import with_distinct_ids
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Tool, scalars
from annotrust.io.read.tables.table import Table

_QUESTIONS = ("label", "cats", "entities")
_OWN = ("id", *_QUESTIONS, "Comments")


def _recognises(table: Table) -> bool:
    """A column that names annotators is mere metadata in doccano's files, but not in a table's."""
    if not (table.has("id", "Comments") and any(map(table.has, _QUESTIONS))):
        return False
    if not candidates(table.columns, "annotator"):
        return True
    has_lists = any(isinstance(cell, list) for cell in table.frame["Comments"])
    is_alike = table.columns[:2] in (["id", "text"], ["id", "filename"])
    repeats = table.frame.iloc[:, :2].astype(str).duplicated().any()
    return has_lists or (is_alike and table.is_member and not repeats)


def _answers(row: Row) -> Iterator[Answer]:
    table, _, cells = row
    if table.owner in ("all", ""):
        raise InputError(
            "this doccano export names no annotators. A project that shares annotations across "
            "users does not keep them apart; for any other, pass the whole zip file."
        )
    asked = [name for name in _QUESTIONS if table.has(name)]
    given = {name if len(asked) > 1 else UNNAMED: cells.get(name) for name in asked}
    yield Answer(
        row=row,
        item=cells["id"],
        # Each member's file lists every example, whether they labelled it or not.
        annotator=table.owner if any(given.values()) else None,
        values=given,
        fields={name: cell for name, cell in scalars(cells).items() if name not in _OWN},
    )


DOCCANO = Tool(
    name="doccano", recognises=_recognises, answers=_answers, revise=with_distinct_ids, joiner="#"
)
