"""Tables with a row per annotation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.keys import (
    EXACT,
    NEARLY,
    is_crossed,
    is_question_name,
    item_keys,
    may_be_annotator,
    may_be_key,
    without_questions,
)
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.vocabulary import OFF, UNTICKED


def long_reading(profile: Profile) -> Reading:
    options, reader, texts = profile.options, profile.reader, profile.texts
    item = _column_for(profile, "item", options.item, profile.names)
    others = profile.besides(*item)
    annotator = (
        _column_for(profile, "annotator", options.annotators, others) if options.named else []
    )
    if not annotator and options.named and not (profile.own_file or reader.may_be_alone):
        raise AmbiguousInput("found no annotator column.")
    taken = [*annotator, *texts.values()]
    label = _asked_label(profile, profile.besides(*item, *taken))
    has_items = reader.names_items and bool(profile.parts)
    if options.item is None and item and columns.has_role(item[0], "question"):
        is_key = profile.n_distinct(*item, *annotator) > 0.6 * profile.n_rows
        item = item if is_key and not has_items else []
    if not item and not has_items:
        item = _item(profile, annotator, profile.besides(*annotator, *label))
    unit = [*item, *(profile.parts.values() if has_items else ())]
    others, question = profile.besides(*item, *taken, *label), None
    if not label:
        question, label = _label(profile, unit, annotator, others)
    elif options.label is None and options.question and columns.matching(label, options.question):
        question = str(label[0])
    elif options.label is None:
        _check_label(profile, unit, label[0], others)
    if options.item is None and annotator and not profile.parts:
        _check_item(profile, item, annotator, [*others, *texts.values()])
    if not annotator and options.named and not profile.own_file:
        _check_is_alone(
            profile, [*unit, *texts.values()], [name for name in others if name not in label]
        )
    return Reading("long", label, item, annotator, named=options.named, question=question)


def named_label(profile: Profile, among: Sequence[Any]) -> list[Any]:
    """The columns that are called as the labels of this kind are."""
    if "label" in profile.parts:
        return [profile.parts["label"]]
    names = ("label", *profile.reader.label_names)
    return [c for name in names for c in columns.matching(among, name)][:1] or columns.naming(
        among, "label"
    )


def _column_for(profile: Profile, role: str, chosen: Any, among: Sequence[Any]) -> list[Any]:
    """The columns that the caller named for a role, or else the one with a usual name for it."""
    if found := profile.chosen(role, chosen):
        return found
    found = named_label(profile, among) if role == "label" else columns.naming(among, role)
    if len(found) > 1 and role == "label" and not profile.reader.is_free:
        found = [name for name in found if not profile[name].is_prose] or found
    if len(found) > 1:
        part = "annotators" if role == "annotator" else role
        ways = [{part: (name,)} for name in found]
        if role == "item" and profile.n_distinct(*found) > max(map(profile.n_distinct, found)):
            ways.insert(0, {part: tuple(found)})
        raise AmbiguousInput(f"any of {preview(found)} could be the {role} column.", ways)
    return found


def _asked_label(profile: Profile, among: list[Any]) -> list[Any]:
    options = profile.options
    if options.label is None and options.question is not None:
        if asked := columns.matching(among, options.question):
            return asked[:1]
        if columns.matching(_box_groups(profile, among), options.question):
            return []
    return _column_for(profile, "label", options.label, among)


def _item(profile: Profile, annotator: list[Any], among: list[Any]) -> list[Any]:
    """An item is seen once by each annotator, and by several of them."""
    text = [profile.texts["text"]] if "text" in profile.texts else []
    if text and (
        profile.parts or not annotator or profile.n_distinct(*text, *annotator) == profile.n_rows
    ):
        return _ids_of_texts(profile, text[0], among) or text
    keys = list(dict.fromkeys(map(without_questions, item_keys(profile, annotator, among))))
    keys = [key for key in keys if "item" in columns.words(key[0])] or keys or [tuple(text)]
    if len(keys) == 1 and keys[0]:
        is_plain = len(keys[0]) == 1 and (
            len(profile.names) <= 3 or not profile[keys[0][0]].is_numeric
        )
        n_apart = profile.n_distinct(*keys[0], *annotator, *filter(is_question_name, among))
        is_exact = profile.reader.is_set or n_apart >= EXACT * profile.n_distinct(*profile.names)
        if (is_exact or not annotator) and (is_plain or all(map(columns.is_id, keys[0]))):
            return list(keys[0])
    # An answer in several rows may have no key, and then any column that repeats is tried.
    others = sorted(among, key=lambda c: (not columns.is_id(c), -profile.n_distinct(c)))
    keys += [(c,) for c in others if profile.reader.is_set and not profile[c].is_unique]
    raise AmbiguousInput("found no item column.", [{"item": key} for key in keys if key])


def _label(
    profile: Profile, item: list[Any], annotator: list[Any], others: list[Any]
) -> tuple[str | None, list[Any]]:
    """The question and its columns, among those that vary from one answer to the next."""
    wanted, is_large = profile.options.question, profile.n_rows >= 2 * ENOUGH
    reader = profile.reader
    may_be_prose = reader.is_set or reader.is_free
    found = filled = [
        name
        for name in others
        if profile[name].values
        and not (columns.is_id(name) or columns.has_role(name, "remark", "verdict", "gold"))
    ]
    for is_other in (
        lambda name: profile[name].is_time or (profile[name].is_prose and not may_be_prose),
        lambda name: is_crossed(profile, [*item, *annotator], name),
        lambda name: profile[name].is_diverse and not (reader.is_numeric or reader.is_free),
        lambda name: (
            columns.mentions(name, "duration", "fact", "prompt") or "time" in columns.words(name)
        ),
        lambda name: str(name).startswith("_") or columns.has_role(name, "reason"),
        lambda name: is_large and profile.follows(name, *annotator),
        lambda name: is_large and profile.follows(name, *item),
    ):
        found = [name for name in found if not is_other(name)] or found
    questions = _box_groups(
        profile, filled if wanted or profile.reader.is_set or profile.parts else found
    )
    if profile.reader.is_set and not questions:  # `code1` and `code2` may each hold a class.
        questions = {"_".join(stem): [*f.values()] for stem, f in families.numbered(filled).items()}
    ticks = {name for names in questions.values() for name in names}
    questions |= {str(name): [name] for name in found if name not in ticks}
    asked = columns.matching(questions, wanted) or list(questions)
    if profile.reader.is_set and wanted is None and ticks:
        asked = [question for question in asked if len(questions[question]) > 1]
    if len(asked) == 1:
        return asked[0], questions[asked[0]]
    ways: list[Flags] = [
        {"question": q} if wanted is None else {"label": tuple(questions[q])} for q in asked
    ]
    if not annotator and profile.options.named and not profile.own_file:
        ways.insert(0, {"annotators": tuple(found)})
    boxes = [name for name in filled if profile[name].is_box]
    if len(boxes) > 1 and not ticks and profile.options.answer is None:
        ways.insert(0 if len(boxes) > 2 else 2, {"answer": "multi", "label": tuple(boxes)})
    problem = f"it has several questions: {preview(asked, 30)}."
    raise AmbiguousInput(problem if asked else "found no label column.", ways)


def _box_groups(profile: Profile, names: list[Any]) -> dict[str, list[Any]]:
    """By question, the columns with a tick for each class, such as `risk.high` and `risk.low`."""
    boxes = [name for name in names if len({*profile[name].written} - OFF) <= 1]
    boxes = [name for name in boxes if profile[name].is_box or not profile.reader.is_set]
    groups = defaultdict(list)
    for name in boxes:
        groups[re.sub(r"[\W_]*[^\W_]*[\W_]*$", "", str(name)) or "label"].append(name)
        groups[re.split(r"[\W_]", str(name))[0]].append(name)
    found: dict[str, list[Any]] = {}
    everything = [] if profile.reader.is_set else [("label", boxes)]
    for question, group in sorted([*groups.items(), *everything], key=lambda g: -len(g[1])):
        group = list(dict.fromkeys(group))
        if len(group) < 2 or any(name in other for name in group for other in found.values()):
            continue
        labels = profile.matrix(group)
        off = [-1, *(profile.codes.get(value, -1) for value in UNTICKED)]
        ticks = (~np.isin(labels, off)).sum(axis=1)
        is_one = (
            (ticks <= 1).all() and ticks.mean() > 0.8 and (question != "label" or len(ticks) > 9)
        )
        if is_one or profile.reader.is_set:
            found[question] = group
    if profile.reader.is_set and not columns.matching(found, profile.options.question):
        is_divided = sum(map(len, found.values())) == len(boxes)
        return found if is_divided or len(boxes) < 2 else {"label": boxes}
    return found


def _ids_of_texts(profile: Profile, text: Any, among: list[Any]) -> list[Any]:
    """A column such as `ticket_id`, which also tells apart the few items that share a text."""
    return [
        name
        for name in among
        if columns.is_id(name)
        and may_be_key(profile, name)
        and {"row", "annotation", "answer", "label"}.isdisjoint(columns.words(name))
        and profile.follows(text, name)
        and profile.n_distinct(text) >= NEARLY * profile.n_distinct(name)
    ][:1]


def _check_label(profile: Profile, item: list[Any], label: Any, others: list[Any]) -> None:
    """A `label` on which all agree may be the item's own, with the answers in another column."""
    if not others or profile.parts or profile.n_rows - profile.n_distinct(*item) < 2 * ENOUGH:
        return
    rivals = [
        name
        for name in (others if profile.follows(label, *item) else ())
        if not (profile[name].is_diverse or profile.follows(name, *item))
        and agreement.within(profile.key(item), profile[name].codes) > 0.1
    ]
    if rivals:
        raise AmbiguousInput(
            f"{label!r} never differs within an item, unlike {preview(rivals)}, so it may be a "
            "fact about the item and not an answer.",
            [{"label": name} for name in (*rivals, label)],
        )


def _check_is_alone(profile: Profile, unit: list[Any], others: list[Any]) -> None:
    """One annotator's table has no column that tells several answers to one thing apart."""
    found = [c for c in others if may_be_annotator(profile, c) and not profile.follows(c, *unit)]
    if found := [name for name in found if not profile[name].is_diverse]:
        raise AmbiguousInput(
            f"found no annotator column by name, but {preview(found)} may say who answered.",
            [*({"annotators": (name,)} for name in found[:2]), {"ignore": found}],
        )


def _check_item(profile: Profile, item: list[Any], annotator: list[Any], others: list[Any]) -> None:
    """An id that no two rows share may only number them."""
    is_whole = ENOUGH <= profile.n_rows == len(profile.table.frame)
    if (
        others
        and is_whole
        and profile[item[0]].is_unique
        and (rivals := item_keys(profile, annotator, others))
    ):
        raise AmbiguousInput(
            f"{item[0]!r} is different in every row, so it may only number them, while "
            f"{preview(rivals[0])} repeats as an item does.",
            [{"item": key} for key in (*map(without_questions, rivals[:2]), item[0])],
        )
