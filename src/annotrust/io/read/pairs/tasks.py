"""Tasks that each show two things, or ask for a ranking, as the annotation tools export them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.comparisons import TASK
from annotrust.core.errors import InputError, preview
from annotrust.io.read import sides
from annotrust.io.read.columns import listed, simplify
from annotrust.io.read.formats.export import read_export
from annotrust.io.read.formats.tool import Answer, Tool
from annotrust.io.read.formats.values import chosen, is_structured
from annotrust.io.read.labels import mapped
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.pairs.tables import WINNERS, pair_columns, prompt_columns, with_sides
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.reader import Reader
from annotrust.io.read.tables.table import Table, spell

MAX_RANKED = 30
"""A ranking becomes all of its pairs, which for a long one would be too many."""

_PLACE = re.compile(rf"({'|'.join((*sides.ID_STEMS, *sides.CONTENT_STEMS))}|completion)([a-z]|\d+)")


class PairReader(Reader):
    columns = ("item", "right", "has_sides", "annotator", "label")

    label_names = WINNERS
    own_flags = " --left-column and --right-column name the two items."
    names_items = may_be_alone = True

    def own_columns(self, table: Table, options: ReadOptions) -> dict[str, Any]:
        return pair_columns(table, options)

    def setting_columns(
        self, table: Table, item: Sequence[Any], others: list[Any], options: ReadOptions
    ) -> dict[str, list[Any]]:
        """Beside the two sides, an item column that is shared by answers names their prompt."""
        if not pair_columns(table, options):
            return {}
        named = [table.find("prompt", name) for name in listed(options.prompt or None)]
        found = prompt_columns([*named, *item, *others], options)
        if "prompt" not in found and item and table.frame.duplicated(list(item)).any():
            found["prompt"] = list(item)
        return found if "prompt" in found else {}

    def parse(
        self, raw: RawAnswers, table: Table, own: Mapping[str, Any], options: ReadOptions
    ) -> RawAnswers:
        """Without columns for the two items, each row is about a task."""
        return with_sides(raw, table, own, options) if "left" in own else raw

    def finished(self, part: RawAnswers, options: ReadOptions) -> RawAnswers:
        return from_tasks(part, options)

    def export(self, tool: Tool, tables: list[Table], options: ReadOptions) -> list[RawAnswers]:
        parts = read_export(tool, tables, replace(options, guess_text=False), _labels)
        given = [label for part in parts for label in part.answers["label"]]
        if (
            tool.name == "argilla"
            and len(given) > 2
            and len(set(given)) == 1
            and isinstance(given[0], tuple)
        ):
            raise InputError(
                f"In {parts[0].name}, every ranking is in the same order. Argilla's Python client "
                "drops the ranks and keeps the question's own order. Export the records through "
                "the server's API, where each value has its rank."
            )
        return parts


def is_pairwise(tool: Tool, tables: list[Table], options: ReadOptions) -> bool:
    """Whether the export's question is Label Studio's control for pairs."""
    if tool.name != "label-studio":
        return False
    options = replace(options, text=False)
    parts = read_export(tool, tables, options, lambda answers, *_: [None] * len(answers))
    return parts[0].source.control == "pairwise"


def _labels(answers: list[Answer], question: str, joiner: str | None) -> list[Any]:
    """`LabelsOf`: a word, or a ranking as a tuple of each option with its rank."""
    return [None if answer.skip else _label(answer, question) for answer in answers]


def _label(answer: Answer, question: str) -> Any:
    table, row, _ = answer.row
    options = chosen(answer.values.get(question), table.limits)
    ranks = [option.get("rank") if isinstance(option, dict) else None for option in options]
    if None not in ranks:
        options = [option["value"] for option in options]
    elif len(options) == 1 and isinstance(options[0], dict):
        lists = list(options[0].get("ranker", {}).values())
        options = lists[0] if len(lists) == 1 else options
    if options and not answer.annotator:
        raise table.error("the annotator is missing. Export the file again.", row)
    if any(map(is_structured, options)) or len(options) > MAX_RANKED:
        raise table.error(
            f"the answer to {question!r} is {preview(options)}, which is neither one of two sides "
            f"nor a ranking of up to {MAX_RANKED}. Choose another question (--question).",
            row,
        )
    names = [spell(option) for option in options]
    unchosen = [n for n in answer.offered if n not in names and sides.share_of(n) != 0.5]
    if len(names) == len(unchosen) == 1 and np.isnan(sides.share_of(names[0])):
        names += unchosen
    ranked = zip(names, range(len(names)) if None in ranks else ranks, strict=False)
    return tuple(ranked) if len(names) > 1 else next(iter(names), None)


def from_tasks(raw: RawAnswers, options: ReadOptions) -> RawAnswers:
    """Comparisons from answers whose `item` is a task.

    The task's fields may name its two items. Otherwise it has items of its own, such as `7:left`,
    each of which gets the task's texts and fields.
    """
    if "right" in raw.answers:
        return raw
    listed = pd.DataFrame(columns=["item"]) if raw.items is None else raw.items
    fields = listed.groupby("item", sort=False).first()
    answers = raw.answers[raw.answers["label"].notna()]
    if any(isinstance(label, tuple) for label in answers["label"]):
        answers = _from_rankings(answers, raw.name)
        task = answers.pop("ranking")
        if answers["task"].isna().all():
            answers = answers.assign(prompt=task)
        gold = None
    else:
        answers = _from_sides(answers, fields, raw.name, options)
        known = listed.reindex(columns=["item", "gold"]).dropna().rename(columns={"gold": "label"})
        known = _from_sides(known, fields, raw.name, options).dropna(subset="label")
        wins = known.reindex(columns=["right", "label", "prompt"]).itertuples(
            index=False, name=None
        )
        gold = pd.DataFrame({"item": known["item"].array, "gold": list(wins)})
    own = answers[answers["task"].notna()]
    items = pd.concat(
        own[[side, "task"]].set_axis(["item", "task"], axis=1) for side in ("item", "right")
    )
    items = items.drop_duplicates().join(fields.drop(columns="gold", errors="ignore"), on="task")
    items = items.rename(columns={"task": TASK})
    items = items if gold is None or gold.empty else pd.concat([items, gold])
    blank = raw.answers[raw.answers["label"].isna()].shape[0]
    return replace(
        raw,
        answers=answers,
        items=items if len(items) else None,
        offered=(),
        skipped=raw.skipped + type(raw.skipped)(empty=blank),
    )


def _from_sides(
    answers: pd.DataFrame, fields: pd.DataFrame, name: str, options: ReadOptions
) -> pd.DataFrame:
    task = answers["item"].astype(object)

    def error(problem: str, row: int) -> InputError:
        return InputError(f"{name}, task {task.iloc[row]}: {problem}")

    if pair := sides.side_columns(list(fields), sides.ID_STEMS[1:], options):
        left, right = (task.map(fields[field].map(spell).str.strip()) for field in pair)
        if (is_blank := (left.isna() | right.isna() | (left == "") | (right == ""))).any():
            raise error(f"one of {preview(pair)} is empty.", int(is_blank.argmax()))
    else:
        left, right = (
            task.map(lambda t, side=side: f"{spell(t)}:{side}") for side in sides.MARKS[0]
        )
    won = sides.shares_won(
        left, right, mapped(answers["label"], options), error, pair, options.missing or ()
    )
    has_sides = answers.get("has_sides", True)
    answers = answers.assign(
        item=left, right=right, label=won, has_sides=has_sides, task=None if pair else task
    )
    return _with_prompts(answers, task, fields, options) if pair else answers


def _with_prompts(
    answers: pd.DataFrame, task: pd.Series, fields: pd.DataFrame, options: ReadOptions
) -> pd.DataFrame:
    """Where tasks name their items, each task is a prompt unless a field says which share one."""
    found = prompt_columns(list(fields), options)
    if "text" in fields:
        found.setdefault("prompt_text", ["text"])
    cells = {"prompt": task}
    for role, names in found.items():
        rows = fields[names].fillna("").to_numpy(object)
        cells[role] = task.map(pd.Series([":".join(map(spell, row)) for row in rows], fields.index))
    return answers.assign(**cells)


def _from_rankings(answers: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each pair within each ranking. Options such as `response 2` are their task's own."""
    rankings = [
        dict(label) if isinstance(label, tuple) else {label: 0} for label in answers["label"]
    ]
    names = {option for ranking in rankings for option in ranking}
    are_places = all(_PLACE.fullmatch(simplify(n)) or sides.share_of(n) >= 0 for n in names)
    offered = {t: r for t, r in zip(answers["item"], rankings, strict=True) if len(r) > 1}

    def pairs() -> Iterator[tuple[int, str, str, float]]:
        for row, (task, rank) in enumerate(zip(answers["item"], rankings, strict=True)):
            if len(rank) == 1 and sides.share_of(*rank) != 0.5:
                raise InputError(
                    f"{name}, task {task}: {preview(rank)} is one option, where other answers "
                    "are rankings. If this question allows several ticks, it is no comparison."
                )
            rank = rank if len(rank) > 1 else dict.fromkeys(offered.get(task, ()), 0)
            prefix = f"{task}:" * are_places
            for a, b in combinations(sorted(rank, key=rank.__getitem__), 2):
                yield row, prefix + a, prefix + b, 0.5 if rank[a] == rank[b] else 1.0

    found = pd.DataFrame(pairs(), columns=["row", "item", "right", "label"])
    rows = answers.iloc[found.pop("row")].reset_index(drop=True)
    rows = rows.assign(ranking=rows["item"], task=rows["item"] if are_places else None)
    return rows.assign(**found, has_sides=False)
