"""The forms of Crowd HTML Elements, which MTurk and SageMaker Ground Truth share.

Every checkbox and radio button gives `{name: {value: ticked}}`. Buttons of one group may share a
name, or each have their own, and then only the answers show which of them belong together.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from annotrust.core.selections import NONE
from annotrust.io.read.formats.tool import Answer, is_boolean, is_true
from annotrust.io.read.formats.values import ticked

NUMBERED = re.compile(r"(?!.*\d/)(.*?)[-_ .]?(\d+)")
"""A name with a number at its end, but not one that lists numbered buttons."""
MAX_UNANSWERED = 0.1
"""With more forms than this share in which no box is ticked, ticking none is an answer."""
MAX_STEPS = 10_000


class Group(NamedTuple):
    """Boxes of which nobody ticked two."""

    classes: Mapping[str, str]
    """The class that each box stands for, by the box's name."""
    is_radio: bool


def with_choices(answers: list[Answer]) -> list[Answer]:
    """The answers with each question's boxes as the options that were chosen."""
    options: dict[str, set[str]] = defaultdict(set)
    for answer in answers:
        for name, boxes in _boxes(answer).items():
            options[name].update(boxes)
    lone = {name: min(values) for name, values in sorted(options.items()) if len(values) == 1}
    forms = [answer for answer in answers if lone.keys() & answer.values.keys()]
    groups = dict(_named(*found, lone) for found in _exclusive(forms, lone))
    buttons = {name for group in groups.values() if group.is_radio for name in group.classes}

    def choose(answer: Answer) -> Answer:
        on = {
            name: [k for k in boxes if is_true(boxes[k])] for name, boxes in _boxes(answer).items()
        }
        values: dict[str, Any] = {**answer.values, **on}
        values |= {name: "true" if on[name] else "false" for name in lone.keys() & on.keys()}
        for question, (classes, is_radio) in groups.items():
            if classes.keys() & on.keys():
                picked = [label for name, label in classes.items() if on.get(name)]
                values[question] = picked or ([] if is_radio else NONE)
        return replace(answer, values=values, minor=buttons)

    return [choose(answer) for answer in answers] if options else answers


def with_unticked(answers: list[Answer], *, is_minor: bool) -> list[Answer]:
    """A plain form leaves an unticked checkbox blank, which is an answer all the same."""
    given: dict[str, set[str]] = defaultdict(set)
    for answer in answers:
        for name, value in answer.values.items():
            given[name].update(str(option).strip().lower() for option in ticked(value))
    boxes = [name for name, found in given.items() if found in ({"on"}, {"true"}, {name.lower()})]

    def fill(answer: Answer) -> Answer:
        asked = [name for name in boxes if _has_column(answer, name)]
        states = {name: "true" if ticked(answer.values.get(name)) else "false" for name in asked}
        minor = {*answer.minor, *asked} if is_minor else answer.minor
        return replace(answer, values={**answer.values, **states}, minor=minor)

    return [fill(answer) for answer in answers] if boxes else answers


def _has_column(answer: Answer, name: str) -> bool:
    return answer.row.table.has(name) or answer.row.table.has(f"Answer.{name}")


def _boxes(answer: Answer) -> dict[str, Mapping[str, Any]]:
    return {
        name: value
        for name, value in answer.values.items()
        if isinstance(value, dict) and not value.keys() <= {"label", "labels"}
        if all(map(is_boolean, value.values()))
    }


def _exclusive(forms: list[Answer], lone: Mapping[str, str]) -> list[tuple[list[str], bool]]:
    """The sets of lone boxes that exclude each other, and whether each is a radio group."""
    rows = {
        name: frozenset(
            k for k, a in enumerate(forms) if is_true(_boxes(a).get(name, {}).get(value))
        )
        for name, value in lone.items()
    }
    answered: frozenset[int] = frozenset().union(*rows.values())
    is_radio = len(answered) >= (1 - MAX_UNANSWERED) * len(forms)
    if len(rows) > 1 and answered and sum(map(len, rows.values())) == len(answered):
        return [(list(rows), is_radio)]
    steps = islice(_covers(answered, rows, []), MAX_STEPS if is_radio else 0)
    covers = [sorted(names) for names in steps if len(names) > 1]
    # Overlapping sets arise by chance among checkboxes.
    is_partition = sum(map(len, covers)) == len({name for names in covers for name in names})
    return [(names, True) for names in covers] if is_partition else []


def _covers(
    left: frozenset[int], rows: Mapping[str, frozenset[int]], names: list[str]
) -> Iterator[list[str]]:
    """Each way to give every form that is `left` exactly one ticked box. Other steps yield []."""
    yield [] if left else names
    first = min(left, default=None)
    for name, own in rows.items():
        if first in own and own <= left:
            yield from _covers(left - own, rows, [*names, name])


def _named(names: list[str], is_radio: bool, values: Mapping[str, str]) -> tuple[str, Group]:
    """A group is named by its boxes, as `neg/pos`, or `neg/pos_2` if all end in that number."""
    numbered = [found for name in names if (found := NUMBERED.fullmatch(name))]
    stems, suffix = names, ""
    if len(numbered) == len(names) and len({found[2] for found in numbered}) == 1:
        stems, suffix = [found[1] for found in numbered], f"_{numbered[0][2]}"
    labels = [values[name] for name in names]
    if len(set(labels)) < len(labels) or labels == names:
        labels = stems
    return "/".join(stems) + suffix, Group(dict(zip(names, labels, strict=True)), is_radio)
