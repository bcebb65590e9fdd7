"""Tables with a row per annotation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.plain import agreement
from annotrust.io.read.plain.keys import is_question, item_candidates
from annotrust.io.read.plain.layout import NAMED, AmbiguousLayout, Flags, Layout
from annotrust.io.read.plain.profile import ENOUGH, Profile

BY_NAME = "by its name"
UNTICKED = ("0", "false", "no")


def long_layout(profile: Profile, texts: dict[str, Any], *, own_file: bool) -> Layout:
    """In one annotator's `own_file`, no column needs to name them."""
    options = profile.options
    item, why = named_columns(profile, "item", options.item, profile.names)
    annotator: list[Any] = []
    if options.named:
        annotator, more = named_columns(
            profile, "annotator", options.annotators, profile.besides(*item)
        )
        why |= more
    if not annotator and options.named and not own_file:
        raise AmbiguousLayout("found no annotator column.")
    taken = [*annotator, *texts.values()]
    label, more = _named_label(profile, profile.besides(*item, *taken))
    why |= more
    if options.item is None and item and columns.has_role(item[0], "question"):
        item = item if profile.n_distinct(*item, *annotator) > 0.6 * profile.n_rows else []
    if not item:
        item = [texts["text"]] if "text" in texts else _item(profile, annotator, [*taken, *label])
        why[item[0]] = "it is the only column that can name the item"
    others = profile.besides(*item, *taken, *label)
    question = None
    if not label:
        question, label = _label(profile, item, annotator, others)
        why |= dict.fromkeys(label, "it is the only answer" if len(label) == 1 else "one is ticked")
    elif options.label is None and not columns.has_role(label[0], "label"):
        question = str(label[0])
    elif options.label is None:
        _check_label(profile, item, label[0], others)
    if options.item is None and annotator:
        _check_item(profile, item, annotator, [*others, *texts.values()])
    return Layout(
        format="long",
        item=item,
        annotator=annotator,
        label=label,
        named=options.named,
        question=question,
        why=why,
    )


def named_columns(
    profile: Profile, role: str, chosen: Any, among: Sequence[Any]
) -> tuple[list[Any], dict[Any, str]]:
    """The columns that the caller named for a role, or else the one with a usual name for it."""
    if found := profile.chosen(role, chosen):
        return found, dict.fromkeys(found, NAMED)
    found = columns.naming(among, role)
    if len(found) > 1 and role == "label":
        found = [name for name in found if not profile[name].is_prose] or found
    if len(found) > 1:
        part = "annotators" if role == "annotator" else role
        ways = [{part: (name,)} for name in found]
        raise AmbiguousLayout(f"any of {preview(found)} could be the {role} column.", ways)
    return found, dict.fromkeys(found, BY_NAME)


def _named_label(profile: Profile, among: list[Any]) -> tuple[list[Any], dict[Any, str]]:
    options = profile.options
    if options.label is None and options.question is not None:
        if asked := columns.matching(among, options.question):
            return asked[:1], {asked[0]: NAMED}
        if columns.matching(_one_hot(profile, among), options.question):
            return [], {}
    return named_columns(profile, "label", options.label, among)


def _item(profile: Profile, annotator: list[Any], taken: list[Any]) -> list[Any]:
    """An item is seen once by each annotator, and by several of them."""
    found = item_candidates(profile, annotator, profile.besides(*taken))
    found = [name for name in found if "item" in columns.words(name)] or found
    if len(found) == 1 and (
        len(profile.names) <= 3 or columns.is_id(found[0]) or not profile[found[0]].is_numeric
    ):
        return found
    advice = "" if found else "Call it 'item', or name it with --item-column."
    raise AmbiguousLayout("found no item column.", [{"item": name} for name in found], advice)


def _label(
    profile: Profile, item: list[Any], annotator: list[Any], others: list[Any]
) -> tuple[str | None, list[Any]]:
    """The question and its columns, among those that vary from one answer to the next."""
    found = [
        name
        for name in others
        if profile[name].values
        and not (columns.is_id(name) or columns.has_role(name, "remark", "verdict", "gold"))
    ]
    for plausible in (
        lambda name: not (profile[name].is_time or profile[name].is_prose),
        lambda name: not is_question(profile, [*item, *annotator], name),
        lambda name: not (profile[name].is_diverse or columns.mentions(name, "duration")),
        lambda name: profile.n_rows < 2 * ENOUGH or not profile.follows(name, *annotator),
        lambda name: profile.n_rows < 2 * ENOUGH or not profile.follows(name, *item),
    ):
        found = list(filter(plausible, found)) or found
    questions = _one_hot(profile, others if profile.options.question else found)
    ticks = {name for names in questions.values() for name in names}
    questions |= {str(name): [name] for name in found if name not in ticks}
    asked = columns.matching(questions, profile.options.question) or list(questions)
    if len(asked) == 1:
        return asked[0], questions[asked[0]]
    advice = "" if asked else "Call it 'label', or name it with --label-column."
    ways: list[Flags] = [
        {"question": question}
        if profile.options.question is None
        else {"label": tuple(questions[question])}
        for question in asked
    ]
    problem = (
        f"it has several questions: {preview(asked, 30)}." if asked else "found no label column."
    )
    raise AmbiguousLayout(problem, ways, advice)


def _one_hot(profile: Profile, names: list[Any]) -> dict[str, list[Any]]:
    """By question, the columns of which each row ticks one, such as `risk.high` and `risk.low`."""
    boxes = [name for name in names if len(profile[name].values.keys() - set(UNTICKED)) <= 1]
    groups = defaultdict(list)
    for name in boxes:
        groups[re.sub(r"[\W_]*[^\W_]*[\W_]*$", "", str(name)) or "label"].append(name)
        groups[re.split(r"[\W_]", str(name))[0]].append(name)
    found: dict[str, list[Any]] = {}
    for question, group in sorted([*groups.items(), ("label", boxes)], key=lambda g: -len(g[1])):
        group = list(dict.fromkeys(group))
        if len(group) < 2 or any(name in other for name in group for other in found.values()):
            continue
        labels = profile.matrix(group)
        off = [-1, *(profile.codes.get(value, -1) for value in UNTICKED)]
        ticks = (~np.isin(labels, off)).sum(axis=1)
        if (ticks <= 1).all() and ticks.mean() > 0.8 and (question != "label" or len(ticks) > 9):
            found[question] = group
    return found


def _check_label(profile: Profile, item: list[Any], label: Any, others: list[Any]) -> None:
    """A `label` on which all agree may be the item's own, with the answers in another column."""
    if not others or profile.n_rows - profile.n_distinct(*item) < 2 * ENOUGH:
        return
    rivals = [
        name
        for name in (others if profile.follows(label, *item) else ())
        if not (profile[name].is_diverse or profile.follows(name, *item))
        and agreement.within(profile.key(item), profile[name].codes) > 0.1
    ]
    if rivals:
        raise AmbiguousLayout(
            f"{label!r} never differs within an item, unlike {preview(rivals)}, so it may be a "
            "fact about the item and not an answer.",
            [{"label": name} for name in (*rivals, label)],
        )


def _check_item(profile: Profile, item: list[Any], annotator: list[Any], others: list[Any]) -> None:
    """An id that no two rows share may only number them."""
    if others and profile.n_rows == len(profile.table.frame) and profile[item[0]].is_unique:
        rivals = [
            c for c in item_candidates(profile, annotator, others) if profile.n_rows >= ENOUGH
        ]
        if rivals:
            raise AmbiguousLayout(
                f"{item[0]!r} is different in every row, so it may only number them, while "
                f"{preview(rivals[:1])} repeats as an item does.",
                [{"item": name} for name in (*rivals[:2], item[0])],
            )
