"""An export's items: their ids, their texts and their other fields."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from annotrust.core.errors import InputError, preview
from annotrust.io.read.columns import listed, matching, simplify
from annotrust.io.read.formats.choices import bare
from annotrust.io.read.formats.content import is_address, is_prose
from annotrust.io.read.formats.tool import Answer, Control, scalars
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.records import with_numbers
from annotrust.io.read.tables.table import spell

RENAMED = {name: f"{name} (field)" for name in ("item", "text", "text_pair", "gold", "table")}
"""What a field is called if `RawAnswers.items` gives its name another meaning."""


_PAIRS = (
    ("text", "textpair"),
    ("premise", "hypothesis"),
    ("text", "hypothesis"),
    ("context", "statement"),
    ("post", "reply"),
)
_PERSONAL = re.compile(r"(mail|address|city|town|country|region|location|place|name)$")
_CONTACT = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|\d{1,3}(\.\d{1,3}){3}")


def describe_items(
    answers: list[Answer],
    questions: set[str],
    options: ReadOptions,
    name: str,
    control: Control | None,
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Each answer's item with its texts and other fields; the texts' fields; and warnings."""
    ids: list[Any] = [answer.item for answer in answers]
    if options.item is not None:
        parts = zip(
            *(_own_ids(answers, str(own), name) for own in listed(options.item)), strict=True
        )
        ids = [None if None in own else ":".join(own) for own in parts]
    items = pd.Series([spell(item).strip() for item in ids], dtype=object)
    if (items == "").any():
        table, row, _ = answers[(items == "").argmax()].row
        raise table.error("the item's id is missing. Export the file again.", row)
    # An answer to another question is not something that the annotator was shown.
    hidden = {*questions, *map(str, options.ignore)}
    shown = [{k: v for k, v in a.fields.items() if k not in hidden} for a in answers]
    spelled = pd.DataFrame(map(_spelled, shown), index=items.index, dtype=object)
    first = ~items.duplicated()
    texts, warnings = _choose_texts(spelled[first], options, name, control)
    unwanted = {*texts.values(), *_unfit(spelled, items, without_texts=options.text is False)}
    # Each table lists its own items, though another may have them too.
    is_new = ~pd.DataFrame(
        {"item": items, "table": [id(a.row.table) for a in answers]}
    ).duplicated()
    others = [
        {RENAMED.get(k, spell(k)): _cell(v) for k, v in fields.items() if k not in unwanted}
        if is_first
        else {}
        for fields, is_first in zip(shown, is_new, strict=True)
    ]
    table = pd.DataFrame(others, index=items.index, dtype=object)
    return (
        table.assign(item=items, **{kind: spelled[f] for kind, f in texts.items()}),
        texts,
        warnings,
    )


def _own_ids(answers: list[Answer], wanted: str, name: str) -> list[str | None]:
    """The items as a field of the user's names them, in place of the tool's ids."""
    cells = [_spelled({**answer.row.cells, **answer.fields}) for answer in answers]
    key = choose_field({key for row in cells for key in row}, wanted, name)
    rows = list(zip(answers, cells, strict=True))
    by_item = {answer.item: row[key] for answer, row in rows if key in row}
    return [row.get(key, by_item.get(answer.item)) for answer, row in rows]


def _spelled(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: text for name, cell in scalars(fields).items() if (text := spell(cell).strip())}


def _cell(value: Any) -> Any:
    """A field with its type, and a list or an object as JSON text."""
    value = with_numbers(value)
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return spell(value) or None if isinstance(value, str) else value


def _unfit(spelled: pd.DataFrame, items: pd.Series, *, without_texts: bool) -> list[str]:
    """The fields to leave out: e-mail and IP addresses, and what differs within an item."""
    varies = (spelled.groupby(items).nunique() > 1).any()
    columns = {name: column.dropna().unique().tolist() for name, column in spelled.items()}
    return [
        name
        for name, values in columns.items()
        if varies[name]
        or all(map(_CONTACT.fullmatch, values))
        or (without_texts and (simplify(name) in _PAIRS[0] or is_prose(values)))
    ]


def choose_field(fields: Collection[str], wanted: str, name: str) -> str:
    if found := matching(fields, wanted) or matching(fields, bare(wanted)):
        return str(found[0])
    raise InputError(f"{name} has no field {wanted!r}. It has {preview(sorted(fields), 50)}.")


def _choose_texts(
    fields: pd.DataFrame, options: ReadOptions, name: str, control: Control | None
) -> tuple[dict[str, str], list[str]]:
    """Which of the items' fields are `text` and `text_pair`. A text's address is no text."""
    if options.text is False:
        return {}, []
    wanted = {"text": options.text, "text_pair": options.text_pair}
    chosen = {kind: choose_field(fields.columns, n, name) for kind, n in wanted.items() if n}
    if "text" in chosen:
        return chosen, []
    far = [f for f in fields if all(map(is_address, fields[f].dropna()[:100]))]
    fields = fields.drop(columns=[*chosen.values(), *far])
    named = {simplify(field): field for field in fields.columns}
    prose = [field for field in fields.columns if _is_text(field, fields[field])]
    shown = None if control is None else control.to_name
    if control is not None and control.type == "labels" and (shown in fields or shown in far):
        return {} if shown in far else {"text": str(shown)}, []
    # Under these very names, texts may be as short as a number.
    exact = ("text", "text_pair") if wanted.keys() <= {*fields} else None
    if not chosen and (pair := exact or _pair(prose)):
        return dict(zip(wanted, pair, strict=True)), []
    if (text := shown if shown in prose else named.get("text")) is not None:
        return {"text": text, **chosen}, []
    # What many items share, such as a product's description, is not the text to be labelled.
    own = [f for f in prose if fields[f].nunique() > len(fields) / 2 and options.guess_text]
    warning = (
        f"In {name}, any of {preview(sorted(own), 50)} could be the text, so none was used. Choose "
        "with text= (--text), and text_pair= (--text-pair) for a second one."
    )
    return {"text": own[0], **chosen} if len(own) == 1 else chosen, [warning] * (len(own) > 1)


def _pair(fields: list[str]) -> tuple[str, str] | None:
    named = {simplify(field): field for field in fields}
    twins = [(name, name[:-1] + {"1": "2", "a": "b"}.get(name[-1:], "?")) for name in named]
    if len(fields) > 2:
        twins = []
    for first, second in (*_PAIRS, *twins):
        if first in named and second in named:
            return named[first], named[second]
    return None


def _is_text(name: str, values: pd.Series) -> bool:
    return is_prose(values.dropna().tolist()) and not _PERSONAL.search(simplify(name))
