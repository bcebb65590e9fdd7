"""Prodigy's JSON Lines, from choice tasks and from binary ones.

Neither hash names an item. One input can be in many tasks, and one task's hash can differ between
annotators. So tasks are told apart by what they showed.

Tasks that share an input and show other options, spans or fields are separate items, named
`HASH:VARIANT`. Options that are the same on every item give classes named by their wording, and
others give classes named by their ids.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotrust.core.errors import InputError
from annotrust.core.selections import NONE
from annotrust.io.read.columns import matching
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.formats.tool import UNNAMED, Answer, Row, Timing, Tool, scalars
from annotrust.io.read.formats.values import ticked
from annotrust.io.read.tables.table import Record, Table, spell

_SKIPS = {"ignore": "ignored", "reject": "rejected"}


def _answers(row: Row) -> Iterator[Answer]:
    task = row.cells
    response = task["answer"].strip().lower()
    annotator = task.get("_annotator_id", task.get("_session_id"))
    if annotator is None:
        raise InputError("it names no annotator. Annotate in named sessions (?session=NAME).")
    if response != "accept" and response not in _SKIPS:
        raise ValueError(f"the answer {response!r} is not accept, reject or ignore")
    skip, value = _SKIPS.get(response), ticked(task.get("accept"))
    if _is_choice(task):
        if not value and task.get("config", {}).get("choice_style") == "multiple":
            value = [NONE]
    elif str(task.get("_view_id")).endswith(("_manual", "relations", "text_input")):
        raise InputError(
            "expected single-choice answers, not spans, drawings or free text. For spans, pass "
            "answer='spans' (--answer spans)."
        )
    else:  # The response to a suggestion is itself the vote. A comparison says what each means.
        pairs = task.get("mapping", {}).items()
        value = [{**{v: k for k, v in pairs}, **dict(pairs)}.get(response, response)]
        skip = skip if response == "ignore" else None
    yield Answer(
        row=row,
        item=task["_input_hash"],
        annotator=annotator,
        values={UNNAMED: value},
        fields={**scalars(task.get("meta", {})), **_shown(task)},
        skip=skip,
        timing=Timing(end=task.get("_timestamp")),
    )


def _is_choice(task: Record) -> bool:
    return "options" in task or "accept" in task


def _shown(task: Record) -> Record:
    answered = ("answer", "accept", "label", "flagged", "user_input")
    return {k: v for k, v in scalars(task).items() if not k.startswith("_") and k not in answered}


def _options(answer: Answer) -> dict[str, str]:
    """What each option showed, by its id."""
    return {
        spell(option["id"]): spell(
            next(filter(None, map(option.get, ("text", "html", "image"))), "")
        )
        for option in answer.row.cells.get("options", [])
    }


def _revise(answers: list[Answer], wanted: str | None) -> list[Answer]:
    by_question = defaultdict(list)
    for answer, question in zip(answers, _questions(answers, wanted), strict=True):
        by_question[question].append(answer)
    return [
        answer for question, own in by_question.items() for answer in _on_question(own, question)
    ]


def _questions(answers: list[Answer], wanted: str | None) -> list[str]:
    """Labels, or else sets of options, are questions if several are asked of many shared inputs."""
    labels = [spell(answer.row.cells.get("label")) for answer in answers]
    if matching(set(labels), wanted):
        return [label or UNNAMED for label in labels]
    if any(_is_choice(answer.row.cells) for answer in answers):
        for names in (labels, _option_sets(answers)):
            asked = {(answer.item, name) for answer, name in zip(answers, names, strict=True)}
            if len(asked) > len({item for item, _ in asked}) and len(asked) >= 2 * len(set(names)):
                return [name or UNNAMED for name in names]
    return [UNNAMED] * len(answers)


def _option_sets(answers: list[Answer]) -> list[str]:
    """A name for each task's options. Sets that mostly overlap are versions of one list."""
    sets = [frozenset(text or key for key, text in _options(a).items()) for a in answers]
    lists: dict[frozenset[str], frozenset[str]] = {}
    first: dict[str, frozenset[str]] = {}
    for options in sorted(set(sets), key=lambda options: (-len(options), sorted(options))):
        earlier = Counter(first[option] for option in options if option in first).most_common(1)
        lists[options] = earlier[0][0] if earlier and 2 * earlier[0][1] >= len(options) else options
        first |= dict.fromkeys(options - first.keys(), lists[options])
    return ["/".join(sorted(lists[options])) for options in sets]


def _on_question(answers: list[Answer], question: str) -> Iterator[Answer]:
    options = [_options(answer) for answer in answers]
    pairs = {pair for shown in options for pair in shown.items()}
    # Otherwise the options are the item's own content, such as two replies to compare.
    are_classes = (
        len(pairs) == len(dict(pairs)) or len({frozenset(o.values()) for o in options}) == 1
    )
    contents = [{} if are_classes else shown for shown in options]
    items = _items(answers, contents, with_label=question == UNNAMED)
    for answer, shown, content, item in zip(answers, options, contents, items, strict=True):
        worded = {
            key: text for key, text in shown.items() if are_classes and key.isdigit() and text
        }
        yield replace(
            answer,
            item=item,
            values={question: [worded.get(key, key) for key in map(spell, answer.values[UNNAMED])]},
            fields={**answer.fields, **{f"option {key}": text for key, text in content.items()}},
            offered=[worded.get(key, key) for key in shown],
            only=question,
        )


def _items(answers: list[Answer], contents: list[dict[str, str]], *, with_label: bool) -> list[str]:
    """The input's hash, with whatever tells its tasks apart if it has several."""
    seen = defaultdict(set)
    for answer in answers:
        seen[answer.item, answer.annotator].add(_version(answer))
    # Other fields can hold an annotator's own remarks. They count if one person got two versions.
    asked_again = {item for (item, _), found in seen.items() if len({*dict(found).values()}) > 1}
    tasks, by_input = [], defaultdict(set)
    for answer, content in zip(answers, contents, strict=True):
        task, is_binary = answer.row.cells, not _is_choice(answer.row.cells)
        label = spell(task.get("label")) if with_label else ""
        name = f"{answer.item}:{label}" if is_binary and label else answer.item
        spans = [(s.get("start"), s.get("end"), s.get("label")) for s in task.get("spans", [])]
        shown = _shown(task) if answer.item in asked_again else None
        tasks.append((name, digest([content, label, spans if is_binary else None, shown])))
        by_input[name].add(tasks[-1])
    return [name if len(by_input[name]) == 1 else f"{name}:{variant}" for name, variant in tasks]


def _version(answer: Answer) -> tuple[Any, str]:
    return spell(answer.row.cells.get("_task_hash")), digest(_shown(answer.row.cells))


def _advice(table: Table) -> list[str]:
    column = "_annotator_id" if table.has("_annotator_id") else "_session_id"
    names = table.frame[column].astype(str) if table.has(column) else []
    if not any(re.search(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$", str(name)) for name in names):
        return []
    return [f"{table.name} has sessions named by their time, so one person may count as several."]


PRODIGY = Tool(
    name="prodigy",
    recognises=lambda table: table.has("_input_hash", "answer"),
    answers=_answers,
    revise=_revise,
    advice=_advice,
)
