"""Each kind's answers as a table of numbers, so that a way to run a study is simulated only once.

A row of `truth` is one unit, and an annotator's `view` has the same shape. A view can be taken of
another's, as when a judge is asked again. A row of zeros is the answer "nothing to report".
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tests.kinds.studies import study_type


class World:
    slots, shares = 1, (0.4, 0.3, 0.3)

    def __init__(self, answer, seed, n=400):
        self.answer, self.rng, self.n = answer, np.random.default_rng(seed), n
        self.truth = self.draw(self.shares)

    def draw(self, shares):
        return self.rng.choice(len(shares), (self.n, self.slots), p=shares)

    def view(self, skill, of=None):
        """`skill` is about the share of answers that are right, and may be one per unit."""
        seen = self.truth if of is None else of
        wrong = (seen + self.rng.integers(1, len(self.shares), seen.shape)) % len(self.shares)
        return np.where(self.errs(skill, seen), wrong, seen)

    def errs(self, skill, seen):
        return self.rng.random(seen.shape) > np.reshape(skill, (-1, 1))

    def guesses(self):
        return self.draw(self.shares)

    def upside_down(self, view):
        return (view + 1) % len(self.shares)

    def stands_out(self, view):
        return view.any(axis=1)

    def make_rare(self):
        """Few units have anything to report."""
        self.truth *= self.rng.random((self.n, 1)) < 0.1

    def study(self, answers, at_fault=()):
        """From each annotator's name, their view, and optionally the units that they were asked."""
        everything = np.ones(self.n, bool)
        rows = [
            self.rows(view, np.flatnonzero(asked[0] if asked else everything)).assign(annotator=who)
            for who, view, *asked in answers
        ]
        answered = np.flatnonzero(sum(a[2] if a[2:] else everything for a in answers))
        frame = pd.concat(rows, ignore_index=True)
        return study_type(self.answer)(frame, self.gold(answered), self.items(answered), at_fault)

    def rows(self, view, units):
        return pd.DataFrame({"item": units, "label": np.array(list("abc"))[view[units, 0]]})

    def gold(self, units):
        return self.rows(self.truth, units)

    def items(self, units):
        return None


class Multi(World):
    slots, shares = 5, (0.8, 0.2)

    def errs(self, skill, seen):
        """Omissions are commoner than inventions."""
        return super().errs(skill, seen) & (
            (seen > 0) | (self.rng.random(seen.shape) < 2 * seen.mean())
        )

    def guesses(self):
        return self.draw((0.6, 0.4))

    def rows(self, view, units):
        ticked = ["|".join(f"c{k}" for k in np.flatnonzero(row)) or "(none)" for row in view[units]]
        return pd.DataFrame({"item": units, "label": ticked})


class Spans(Multi):
    """Every other word of a text may be a span."""

    def rows(self, view, units):
        unit, slot = np.nonzero(view[units])
        spans = {"item": units[unit], "start": 10 * slot, "end": 10 * slot + 5, "label": "PER"}
        return pd.concat([pd.DataFrame(spans), pd.DataFrame({"item": units[~view[units].any(1)]})])

    def items(self, units):
        """Most words are likelier within a span or outside one."""
        words = 1000 + self.rng.integers(60, size=(self.n, self.slots)) + 50 * self.truth
        words = words[units]
        return pd.DataFrame(
            {"item": units, "text": [" and ".join(f"w{w}" for w in row) for row in words]}
        )


class Boxes(Multi):
    """Each of a row of places may hold an object, which everyone draws a little differently."""

    def rows(self, view, units):
        unit, slot = np.nonzero(view[units])
        x, y = self.rng.normal([100 * slot + 20, np.full(len(slot), 20)], 2).round(1)
        boxes = {"item": units[unit], "x": x, "y": y, "width": 60, "height": 60, "label": "cat"}
        return pd.concat([pd.DataFrame(boxes), pd.DataFrame({"item": units[~view[units].any(1)]})])


class Text(World):
    """Each word of a sentence may be one of several that sound alike."""

    slots, shares = 6, (0.2,) * 5

    def stands_out(self, view):
        return view[:, 0] > 0

    def rows(self, view, units):
        texts = [" ".join(f"{'uvwxyz'[k]}{w}" for k, w in enumerate(row)) for row in view[units]]
        return pd.DataFrame({"item": units, "label": texts})


class Rating(World):
    shares = (0.15, 0.2, 0.3, 0.2, 0.15)

    def view(self, skill, of=None):
        noise = self.rng.normal(0, 0.25 + 3 * (1 - np.reshape(skill, (-1, 1))), self.truth.shape)
        return ((self.truth if of is None else of) + noise).round().clip(0, 4)

    def upside_down(self, view):
        return 4 - view

    def stands_out(self, view):
        return view[:, 0] > 1

    def rows(self, view, units):
        return pd.DataFrame({"item": units, "label": view[units, 0] + 1.0})


class Pair(World):
    """A unit is two of a few items, and 1 says that the left one is better."""

    shares = (0.5, 0.5)

    def __init__(self, answer, seed, n=400):
        super().__init__(answer, seed, n)
        self.score = self.rng.normal(size=int(3 * n**0.5))
        pairs = self.rng.permutation(np.transpose(np.triu_indices(len(self.score), 1)))[:n]
        self.left, self.right = self.rng.permuted(pairs, axis=1).T
        self.truth = (self.score[self.left] > self.score[self.right]).astype(int)[:, None]

    def errs(self, skill, seen):
        """Mostly between near equals."""
        gap = np.abs(self.score[self.left] - self.score[self.right])[:, None]
        return self.rng.random(seen.shape) > expit(gap * 1.4 * logit(np.reshape(skill, (-1, 1))))

    def make_rare(self):
        """The better item is nearly always on the right."""
        turned = self.stands_out(self.truth) & (self.rng.random(self.n) > 0.1)
        self.left[turned], self.right[turned] = self.right[turned], self.left[turned]
        self.truth[turned] = 0

    def rows(self, view, units):
        left, right = (
            np.char.add("v", side[units].astype(str)) for side in (self.left, self.right)
        )
        return pd.DataFrame(
            {"left": left, "right": right, "label": np.where(view[units, 0], left, right)}
        )

    def gold(self, units):
        return pd.DataFrame(
            {"item": [f"v{k}" for k in range(len(self.score))], "label": self.score}
        )


WORLDS = {
    "choice": World,
    "multi": Multi,
    "spans": Spans,
    "rating": Rating,
    "pair": Pair,
    "text": Text,
    "boxes": Boxes,
}
