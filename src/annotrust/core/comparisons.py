"""`Comparisons`: who preferred which of two items, and what a method concludes from that."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy
from scipy import special

from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Array, Bools, Floats, Ints, pair_codes
from annotrust.core.errors import InputError
from annotrust.core.fit import BaseFit
from annotrust.core.ids import as_text, encode, locate
from annotrust.core.responses import Responses
from annotrust.core.rulings import no_ids

TIE = "tie"
SIDES = pd.Index(["right", TIE, "left"], name="label")
"""The labels, indexed by twice the left item's share of the win."""
TASK = "task id"
"""The items' column that names their task, where each task has items of its own."""
SHOWN = ("prompt_text", "left_text", "right_text")
"""The keys in `metadata` for the prompt's and replies' texts. One row of each unit has them."""


class Pairs(NamedTuple):
    """The distinct pairs that were compared or are listed. `first` has the lower code."""

    first: Ints
    second: Ints
    of_answer: Ints
    of_listed: Ints
    prompt: Ints
    """The code of each pair's prompt, or 0 where a pair is one unit over all prompts."""


class Entries(NamedTuple):
    """Comparisons in which an item on one prompt, which is an entry, is an item of its own."""

    data: "Comparisons"
    item: Ints
    """Per entry, the item that it belongs to."""
    first: Ints
    second: Ints
    """Per unit of the original comparisons, its two entries."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons(Responses):
    """Two items per answer, of which `item` is the left one. A unit is a pair of items.

    If `metadata` has each answer's `prompt`, and `by_prompt` is set, it is a pair on one prompt.
    A known answer is the share of the win of the pair's first item. `gold` has one for each of
    the listed pairs, which need not have been compared.
    """

    answer = "pair"
    PER_ANSWER = ("right", "won", "has_sides")
    ITEM_CODES = ("item", "right")
    UNKNOWN = np.nan
    UNIT = "pair"

    right: Ints
    won: Floats
    """The left item's share of the win: 1, 0, or a half for a tie."""
    has_sides: Bools
    """Whether left and right say how the items were shown."""
    listed_first: pd.Index = field(default_factory=no_ids)
    listed_second: pd.Index = field(default_factory=no_ids)
    listed_prompt: pd.Index = field(default_factory=no_ids)
    """It is empty unless `by_prompt`."""
    by_prompt: bool = False
    gold: Floats = field(default_factory=lambda: np.zeros(0))
    has_one_prompt_each: bool = False
    """Whether the items are the `entries` of other comparisons."""
    gold_is_implied: bool = False
    """Whether it follows from scores of items, so that pairs which share an item err together."""

    def spell(self, values: Floats) -> pd.Index:
        return SIDES.take((2 * values).astype(int))

    def spell_for(self, units: Ints, values: Floats) -> Any:
        return self.winners(self.pairs.first[units], self.pairs.second[units], values)

    def labels(self, rows: Ints | slice) -> Any:
        return self.winners(self.item[rows], self.right[rows], self.won[rows])

    def distances(self, rows: Ints, one: Ints, other: Ints) -> Floats:
        of_first = np.where(self.item < self.right, self.won, 1 - self.won)[rows]
        return np.asarray(of_first[one] != of_first[other], float)

    def winners(self, left: Ints, right: Ints, won: Floats) -> pd.Index:
        """The id of each winner, or `tie`."""
        ids = self.items.take(np.where(won > 0.5, left, right))
        return ids.astype(object).where(won != 0.5, TIE) if (won == 0.5).any() else ids

    def to_frame(self) -> pd.DataFrame:
        """One row per comparison: `annotator`, `left`, `right` and `label`, in the caller's ids."""
        frame = super().to_frame().rename(columns={"item": "left"})
        frame.insert(0, "annotator", frame.pop("annotator"))
        frame.insert(2, "right", self.items.take(self.right))
        if "prompt" in self.metadata:
            frame["prompt"] = self.prompts.take(self.prompt)
        return frame

    def sum_by_side(self, left: Floats, right: Floats) -> Floats:
        """Per item, the sum of one value where it is on the left and another where on the right."""
        return self.sum_by_item(left) + np.bincount(self.right, right, self.n_items)

    @cached_property
    def n_compared(self) -> Ints:
        """How many answers each item is part of."""
        return self.per_item + np.bincount(self.right, minlength=self.n_items)

    @cached_property
    def win_rate(self) -> Floats:
        """Per item, or NaN."""
        wins = self.sum_by_side(self.won, 1 - self.won)
        return wins / np.where(self.n_compared, self.n_compared, np.nan)

    @cached_property
    def pairs(self) -> Pairs:
        listed = (locate(ids, self.items) for ids in (self.listed_first, self.listed_second))
        left, right = map(np.append, (self.item, self.right), listed)
        keys = self._keys(left, right, self._prompts[0] if self.by_prompt else 0)
        pair, distinct = pd.factorize(keys, sort=True)
        first, second, prompt = np.unravel_index(distinct, self._key_shape)
        return Pairs(first, second, pair[: len(self)], pair[len(self) :], prompt)

    @property
    def prompts(self) -> pd.Index:
        return self._prompts[1]

    @property
    def prompt(self) -> Ints:
        """The code of each answer's prompt, if they have any."""
        return self._prompts[0][: len(self)]

    @property
    def unit_prompt(self) -> Ints | None:
        return self.pairs.prompt if self.by_prompt else None

    @cached_property
    def entries(self) -> Entries | None:
        """Each item on each of its prompts, or None if no item is on several."""
        if not self.by_prompt:
            return None
        first, second, pair, _, prompt = self.pairs
        keys = np.append(first, second) * len(self.prompts) + np.tile(prompt, 2)
        if len(pd.unique(keys)) == len(pd.unique(np.append(first, second))):
            return None
        entry, keys = pd.factorize(keys, sort=True)
        (first, second), is_first = np.split(entry, 2), self.item < self.right
        data = Comparisons(
            item=np.where(is_first, first[pair], second[pair]),
            right=np.where(is_first, second[pair], first[pair]),
            annotator=self.annotator,
            won=self.won,
            has_sides=self.has_sides,
            items=pd.RangeIndex(len(keys)),
            annotators=self.annotators,
            roster=self.roster,
            listed_first=pd.Index(first[self.has_gold]),
            listed_second=pd.Index(second[self.has_gold]),
            gold=self.unit_gold[self.has_gold],
            has_one_prompt_each=True,
        )
        return Entries(data, keys // len(self.prompts), first, second)

    @property
    def repeats_count(self) -> bool:
        """Where prompts are not told apart, each repeat may be on another."""
        return not (self.by_prompt or self.has_one_prompt_each)

    @cached_property
    def seat(self) -> Ints:
        """Per answer, a number that it shares with those that are no independent second opinion.

        On one prompt, those are the repeats and the other order, and the answers of kin.
        """
        if self.repeats_count:
            return np.arange(len(self))
        return pair_codes(self.unit, self.who.kin[self.annotator])

    @cached_property
    def voice(self) -> Floats:
        if self.repeats_count:
            return np.ones(len(self))
        own = pair_codes(self.unit, self.annotator)
        return np.asarray(1 / np.bincount(own)[own])

    @cached_property
    def first_won(self) -> Floats:
        """`won`, for the first item of each answer's pair."""
        return np.where(self.item < self.right, self.won, 1 - self.won)

    @cached_property
    def sides_vary(self) -> bool:
        """Whether a shared side bias can be told from better items on one side.

        It cannot if some scores would put the left item ahead by the same in every comparison.
        """
        left, right = self.item[self.has_sides], self.right[self.has_sides]
        shown = scipy.sparse.coo_array((np.ones(len(left)), (left, right)), (self.n_items,) * 2)
        shown.sum_duplicates()
        weight, n = np.sqrt(shown.data), shown.nnz
        entries = np.r_[weight, -weight], (np.tile(np.arange(n), 2), np.r_[shown.row, shown.col])
        gaps = scipy.sparse.csr_array(entries, (n, self.n_items))
        unexplained = scipy.sparse.linalg.lsqr(gaps, weight, iter_lim=100)[3] ** 2
        return bool(unexplained > len(left) / 4)

    def by_unit(self) -> Annotations:
        """The answers as one of `SIDES` for each of `pairs`, with its first item on the left."""
        pairs = pd.RangeIndex(len(self.pairs.first))
        return Annotations.coded(self, self.unit, self.annotator, 2 * self.first_won, pairs, SIDES)

    def as_votes(self) -> Annotations:
        item, annotator = np.append(self.item, self.right), np.tile(self.annotator, 2)
        won, classes = np.append(self.won, 1 - self.won), pd.Index(["lost", "tied", "won"])
        return Annotations.coded(self, item, annotator, 2 * won, self.items, classes)

    @property
    def unit(self) -> Ints:
        return self.pairs.of_answer

    @property
    def n_units(self) -> int:
        return len(self.pairs.first)

    @cached_property
    def per_unit(self) -> Ints:
        return np.bincount(self.unit, minlength=self.n_units)

    def items_of(self, units: Ints) -> dict[str, Ints]:
        return {"left": self.pairs.first[units], "right": self.pairs.second[units]}

    @property
    def n_tasks(self) -> int:
        if TASK in self.item_fields:
            return int(self.item_fields[TASK].nunique())
        return len(self.prompts) if self.by_prompt else self.n_units

    def id_columns(self, units: Ints) -> dict[str, pd.Index]:
        prompt = {"prompt": self.prompts[self.pairs.prompt[units]]} if self.by_prompt else {}
        return super().id_columns(units) | prompt

    def unit_texts(self, units: Ints) -> dict[str, Array]:
        if not self.by_prompt:
            return {}
        blank, is_first = np.full(len(self), "", object), self.item < self.right
        prompt, left, right = (self.metadata.get(name, blank) for name in SHOWN)
        texts = {"text": prompt, "reply (left)": np.where(is_first, left, right)}
        texts["reply (right)"] = np.where(is_first, right, left)
        for name, given in texts.items():
            texts[name] = np.full(self.n_units, "", object)
            texts[name][self.unit[given != ""]] = given[given != ""]
        return {name: own[units] for name, own in texts.items() if own.any()}

    def unit_ids(self, units: Ints | Bools) -> pd.Index:
        parts = self.id_columns(np.arange(self.n_units)[units]).values()
        return pd.Index(list(zip(*parts, strict=True)), dtype=object, tupleize_cols=False)

    def locate_units(self, ids: pd.Index) -> Ints:
        return self.locate_pairs(*self._codes_in(ids))

    def locate_pairs(self, left: Ints, right: Ints, prompt: Ints | None = None) -> Ints:
        """The unit of each two items, whichever way round, or -1.

        Where units are on prompts, a pair without one is found only if it is on a single prompt.
        """
        own, wanted = self._keys(*self.pairs[:2], self.pairs.prompt), self._keys(left, right, 0)
        is_valid = (left >= 0) & (right >= 0)
        if self.by_prompt and prompt is not None:
            wanted, is_valid = wanted + prompt, is_valid & (prompt >= 0)
        start = np.searchsorted(own, wanted)
        stop = np.searchsorted(own, wanted + (self._key_shape[2] if prompt is None else 1))
        return np.where(is_valid & (stop - start == 1), start, -1)

    @cached_property
    def unit_gold(self) -> Floats:
        gold = np.full(self.n_units, np.nan)
        gold[self.pairs.of_listed] = self.gold
        return gold

    @property
    def gold_can_measure(self) -> bool:
        return not self.gold_is_implied

    def with_gold(self, gold: Floats) -> Self:
        return replace(self, gold=gold[self.pairs.of_listed])

    def with_gold_like(self, gold: Floats, other: Self) -> Self:
        return replace(
            self.with_gold(gold), gold_is_implied=self.gold_is_implied or other.gold_is_implied
        )

    def without_gold(self) -> Self:
        return replace(super().without_gold(), gold_is_implied=False).without_idle_pairs()

    def without_idle_pairs(self) -> Self:
        """These comparisons, listing only the pairs that have a known answer."""
        keep, names = self.is_known[self.pairs.of_listed], ["listed_first", "listed_second", "gold"]
        names += ["listed_prompt"] * self.by_prompt
        return replace(self, **{name: getattr(self, name)[keep] for name in names})

    def listing(self, left: Ints, right: Ints, prompt: Ints | None = None) -> Self:
        """Add these pairs as units that can have a known answer.

        On a prompt, only a pair that was compared there can.
        """
        first, second, _, listed, on = self.pairs
        if self.by_prompt:
            units = np.setdiff1d(self.locate_pairs(left, right, prompt), np.append(listed, -1))
            first, second, prompts = first[units], second[units], self.prompts[on[units]]
        else:
            keys = self._keys(left, right, 0)[(left >= 0) & (right >= 0) & (left != right)]
            keys = np.setdiff1d(keys, self._keys(first, second, 0)[listed])
            (first, second), prompts = np.divmod(keys, self.n_items), no_ids()
        return replace(
            self,
            listed_first=self.listed_first.append(self.items[first]),
            listed_second=self.listed_second.append(self.items[second]),
            listed_prompt=self.listed_prompt.append(prompts.astype(object)),
            gold=np.append(self.gold, np.full(len(first), np.nan)),
        )

    def with_units(self, ids: pd.Index) -> Self:
        return self.listing(*self._codes_in(ids))

    def over_all_prompts(self) -> Self:
        """Make each pair one unit. Whatever was known on one prompt is left out."""
        if not self.by_prompt:
            return self
        listed = dict.fromkeys(("listed_first", "listed_second", "listed_prompt"), no_ids())
        return replace(self, by_prompt=False, gold=self.gold[:0], **listed)

    def in_units_of(self, earlier: Self) -> Self:
        if earlier.by_prompt and len(self) and not self.by_prompt:
            raise InputError(
                "The project's pairs are on prompts, and these have none. Name their column with "
                "prompt= (--prompt-column)."
            )
        return self if earlier.by_prompt else self.over_all_prompts()

    def _gold_of_items(self, rows: Ints) -> Floats:
        return self.gold

    @cached_property
    def _prompts(self) -> tuple[Ints, pd.Index]:
        """The codes of the answers' prompts and then of the listed ones, and their ids."""
        code, ids = encode(self.metadata.get("prompt", no_ids()), "prompt")
        if as_text(ids).has_duplicates:  # One batch has the number 7, and another the text.
            merged, ids = encode(as_text(ids), "prompt")
            code = merged[code]
        if len(absent := self.listed_prompt[locate(self.listed_prompt, ids) < 0]):
            ids = ids.append(absent.unique())
        return np.append(code, locate(self.listed_prompt, ids)), ids

    @property
    def _key_shape(self) -> tuple[int, int, int]:
        n_items = max(self.n_items, 1)
        return n_items, n_items, max(len(self.prompts), 1) if self.by_prompt else 1

    def _keys(self, left: Ints, right: Ints, prompt: Ints | int) -> Ints:
        pair = np.minimum(left, right).astype(np.int64) * self.n_items + np.maximum(left, right)
        return np.asarray(pair * self._key_shape[2] + prompt)

    def _codes_in(self, ids: pd.Index) -> tuple[Ints, Ints, Ints | None]:
        left, right = (locate([id[k] for id in ids], self.items) for k in (0, 1))
        has_prompts = self.by_prompt and all(len(id) > 2 for id in ids)
        return left, right, locate([id[2] for id in ids], self.prompts) if has_prompts else None


@dataclass(frozen=True, eq=False, kw_only=True)
class PairFit(BaseFit):
    """A score per item. Its parameters have each annotator's `skill` and `side_bias`."""

    score: Floats
    low: Floats
    high: Floats
    strength: Floats
    """The score in log odds: a gap is the log odds of a typical annotator's choice."""
    variance: Floats
    """The variance of the gap between two items is taken as the sum of theirs."""
    group: Ints
    """Items that a chain of comparisons links, numbered from the largest group as 0."""
    expected: Floats
    """Per answer: a typical annotator's chance of choosing left, by all the other answers."""
    on_prompts: Floats | None = None
    """A row per unit with its gap and that gap's variance, where the scores do not give them."""
    is_corrected: bool = False
    """Whether the scores are those by people's verdicts on a random sample of the prompts."""

    def gap(self, left: Ints, right: Ints) -> tuple[Floats, Floats]:
        """The mean and variance of the gap.

        The mean is NaN if no comparisons link the two items.
        """
        gap = self.strength[left] - self.strength[right]
        variance = self.variance[left] + self.variance[right]
        return np.where(self.group[left] == self.group[right], gap, np.nan), variance


def mean_sigmoid(mean: Floats, variance: Floats) -> Floats:
    """The expected sigmoid of a normal variable, by MacKay's (1992) approximation."""
    return np.asarray(special.expit(mean / np.sqrt(1 + np.pi / 8 * variance)))
