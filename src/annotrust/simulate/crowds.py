"""Hand a task to a panel, and draw their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import SettingError, check_counts, preview
from annotrust.core.ids import locate
from annotrust.io.write.ownership import write_job
from annotrust.io.write.tables import write_table
from annotrust.simulate import tasks
from annotrust.simulate.annotators import Annotator, assemble
from annotrust.simulate.tasks import Task

# Matches no class and no topic, not even `NO_TOPIC`.
NOTHING = -2


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Crowd:
    """Simulated annotations, with the truth behind them."""

    annotations: pd.DataFrame
    """`item`, `annotator` and `label`."""
    items: pd.DataFrame | None
    """`item` and its content, if the task has any."""
    gold: pd.DataFrame
    """`item` and its true `label`."""
    topics: pd.Series | None
    """The topic by item, if the task has topics."""
    accuracy: pd.Series
    """For each row of `annotations`, the chance that it had of being right."""
    _inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<Crowd: {len(self.annotations):,} simulated annotations>"

    def write(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables as `annotations.csv`, `items.csv`, `gold.csv` and `accuracy.csv`."""
        tables = {
            "annotations.csv": self.annotations,
            "items.csv": self.items,
            "gold.csv": self.gold,
            "accuracy.csv": self.annotations[["item", "annotator"]].assign(accuracy=self.accuracy),
        }
        writers = {n: partial(write_table, table=t) for n, t in tables.items() if t is not None}
        return write_job(folder, "simulate", writers, inputs=self._inputs)


def crowd(
    task: Any = "text",
    annotators: str | int | Sequence[Annotator] = "graded",
    *,
    n_items: int | None = None,
    n_classes: int | None = None,
    labels_per_item: int | None = None,
    seed: int = 0,
) -> Crowd:
    """Simulate annotators at work.

    Parameters
    ----------
    task
        `text` (reviews on four topics), `moon`, `circle`, `3-class` (points in a plane) or
        `plain` (no content). Or your own truth: a Series of labels by item, or a DataFrame or
        `Path` of a table with `item`, `label` and optionally `topic`.
    annotators
        `experts` or `graded` (the panels of Li et al. 2019), `topic-experts`, a number of
        annotators ranging from good to poor, or a list of `Annotator`.
    n_items
        The size of a built-in task: 1,000 unless given.
    n_classes
        The classes of the `plain` task: 2 unless given.
    labels_per_item
        Each item goes to this many annotators, drawn at random. By default, to all of them.

    Examples
    --------
    >>> drawn = annotrust.simulate.crowd("plain", 5, n_items=100, labels_per_item=3)
    """
    sizes = {"n_items": n_items, "labels_per_item": labels_per_item}
    check_counts(1, **{name: size for name, size in sizes.items() if size is not None})
    check_counts(2, n_classes=2 if n_classes is None else n_classes)
    check_counts(seed=seed)
    rng = np.random.default_rng(seed)
    if isinstance(task, str):
        work = tasks.built_in(task, n_items or 1000, n_classes, rng)
    elif n_items or n_classes:
        raise SettingError("n_items and n_classes apply to built-in tasks, not to your own truth.")
    else:
        work = tasks.given(task)
    panel = _Panel(assemble(annotators, work), work)
    item, annotator = _assign(len(work.items), len(panel.names), labels_per_item, rng)
    columns = {
        "item": work.items.take(item),
        "annotator": panel.names.take(annotator),
        "label": work.classes.take(panel.answers(item, annotator, rng)),
    }
    topics = pd.Categorical.from_codes(work.topic, work.topics)
    return Crowd(
        annotations=pd.DataFrame(columns),
        items=pd.DataFrame({"item": work.items, **work.content}) if work.content else None,
        gold=pd.DataFrame({"item": work.items, "label": work.classes.take(work.truth)}),
        topics=pd.Series(topics, work.items, name="topic") if len(work.topics) else None,
        accuracy=pd.Series(panel.accuracy(item, annotator), name="accuracy"),
        _inputs=(Path(task),) if isinstance(task, PathLike) else (),
    )


class _Panel:
    """The annotators' traits as arrays, so that all answers are drawn at once."""

    def __init__(self, members: list[Annotator], task: Task) -> None:
        def trait(name: str) -> list[Any]:
            return [getattr(member, name) for member in members]

        self.task = task
        self.names = _numbered(trait("name"))
        self.skill = np.nan_to_num(np.array(trait("accuracy"), float), nan=1 / len(task.classes))
        self.expert_skill = np.array(trait("expert_accuracy"))
        self.expert_class = _codes(trait("expert_class"), task.classes, "class")
        self.expert_topic = _codes(trait("expert_topic"), task.topics, "topic")
        self.favourite = _codes(trait("favourite"), task.classes, "class")
        self.bias = np.where(self.favourite == NOTHING, 0.0, trait("bias"))
        self.original = _originals(trait("copies"))
        self.fidelity = np.array(trait("fidelity"))

    def answers(self, item: Ints, annotator: Ints, rng: np.random.Generator) -> Ints:
        if not self.fidelity.any():
            return self._own_answers(item, annotator, rng)
        copied = rng.random(len(item)) < self.fidelity[annotator]
        voice = np.where(copied, self.original[annotator], annotator)
        # One draw for each item and voice, even where the original was not given the item.
        pairs, pair = np.unique(item * len(self.names) + voice, return_inverse=True)
        return self._own_answers(*np.divmod(pairs, len(self.names)), rng)[pair]

    def accuracy(self, item: Ints, annotator: Ints) -> Floats:
        own = self._own_accuracy(item, annotator)
        if not self.fidelity.any():
            return own
        original = self._own_accuracy(item, self.original[annotator])
        return own + self.fidelity[annotator] * (original - own)

    def _own_answers(self, item: Ints, annotator: Ints, rng: np.random.Generator) -> Ints:
        truth, n_classes = self.task.truth[item], len(self.task.classes)
        wrong = (truth + rng.integers(1, n_classes, len(item))) % n_classes
        considered = np.where(rng.random(len(item)) < self._skill(item, annotator), truth, wrong)
        careless = rng.random(len(item)) < self.bias[annotator]
        return np.where(careless, self.favourite[annotator], considered)

    def _own_accuracy(self, item: Ints, annotator: Ints) -> Floats:
        bias, lucky = self.bias[annotator], self.favourite[annotator] == self.task.truth[item]
        return bias * lucky + (1 - bias) * self._skill(item, annotator)

    def _skill(self, item: Ints, annotator: Ints) -> Floats:
        at_home = self.expert_class[annotator] == self.task.truth[item]
        at_home |= self.expert_topic[annotator] == self.task.topic[item]
        return np.where(at_home, self.expert_skill[annotator], self.skill[annotator])


def _assign(
    n_items: int, n_annotators: int, per_item: int | None, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The item and the annotator of every annotation."""
    per_item = per_item or n_annotators
    if per_item > n_annotators:
        raise SettingError(
            f"labels_per_item is {per_item}, but there are only {n_annotators} annotators."
        )
    item = np.repeat(np.arange(n_items), per_item)
    if per_item == n_annotators:
        return item, np.tile(np.arange(n_annotators), n_items)
    # Floyd's sampling without replacement, which needs no table of items by annotators.
    chosen = np.empty((per_item, n_items), dtype=np.int32)
    for taken, last in enumerate(range(n_annotators - per_item, n_annotators)):
        drawn = rng.integers(last + 1, size=n_items, dtype=np.int32)
        chosen[taken] = np.where((chosen[:taken] == drawn).any(axis=0), last, drawn)
    return item, np.sort(chosen.T, axis=1).ravel()


def _numbered(names: list[str]) -> pd.Index:
    """Namesakes become `graded-1`, `graded-2` and so on."""
    name = pd.Series(names)
    number = (name.groupby(name).cumcount() + 1).astype(str)
    return pd.Index(name.mask(name.duplicated(keep=False), name + "-" + number))


def _codes(values: list[Any], among: pd.Index, noun: str) -> Ints:
    codes = {value: locate([value], among)[0] for value in set(values) - {None}}
    if unknown := [value for value, code in codes.items() if code < 0]:
        raise SettingError(
            f"The task has no {noun} {preview(unknown)}. It has: {preview(among) or 'none'}."
        )
    return np.array([codes.get(value, NOTHING) for value in values])


def _originals(copies: list[int | None]) -> Ints:
    """Whom each annotator copies; themselves if nobody."""
    for position in {position for position in copies if position is not None}:
        if position not in range(len(copies)) or copies[position] is not None:
            raise SettingError(
                "A copier needs the position, from 0, of someone in the panel who is no copier, "
                f"not {position!r}."
            )
    return np.array([own if other is None else other for own, other in enumerate(copies)])
