"""From intervals to flags, each with the evidence in a sentence.

People's pay hangs on a flag, so each needs a whole interval to be on the wrong side of a fixed
line. How the other annotators did never matters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from annotrust.analysis.audit.intervals import Accuracy
from annotrust.analysis.audit.referee import Referee
from annotrust.core.arrays import Floats
from annotrust.core.errors import plural

MIN_CHECKED = 10
MAX_WIDTH = 0.5  # A wider interval says too little for any flag.
SPAMMER_SKILL = 1 / 3
EXPERT_SKILL = 0.5
BIAS = 0.1
Z_INTERVAL = 1.96
Z_STRICT = 3.09  # One in a thousand, for lines that blameless annotators stand right on.

Finding = tuple[str, str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """The evidence on every annotator."""

    referee: Referee
    accuracy: Accuracy
    copies: pd.DataFrame
    annotators: pd.Index
    classes: pd.Index

    def findings(self) -> Iterator[Finding]:
        """A flag and a reason per annotator."""
        return map(self._finding, range(len(self.annotators)))

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        mean = self.accuracy.mean
        low, high = self.accuracy.quantile(0.05), self.accuracy.quantile(0.95)
        return np.minimum(low, mean), np.maximum(high, mean)

    def _finding(self, j: int) -> Finding:
        n, (low, high) = int(self.referee.n_checked[j]), self.interval
        if n == 0:
            return "too-few", "No other annotator or gold label overlaps with their items."
        if len(self.classes) == 1:
            return "too-few", "Only one class was ever given, so no label could be wrong."
        found = (
            f"Right on about {self.accuracy.mean[j]:.0%} ({low[j]:.0%} to {high[j]:.0%}) "
            f"of {plural(n, 'checked label')}"
        )
        if n < MIN_CHECKED or high[j] - low[j] > MAX_WIDTH:
            return "too-few", f"{found}: too little evidence to judge."
        if self._is_selective(j):
            return "ok", f"{found}. Gives one class only, but picks the items that it fits."
        if self._only_rules:
            return "too-few", f"{found}, but everyone gives one class only."
        chance, skill, error = (column[j] for column in self._skill)
        guessing = f"guessing would give {chance:.0%}"
        if skill + Z_STRICT * error < 0:
            return "adversarial", f"{found}, while {guessing}: their errors are systematic."
        if j in self._copied:
            return "copier", f"{self._copied[j]} {found}."
        if skill + Z_INTERVAL * error < SPAMMER_SKILL and not self._has_specialty(j):
            return "spammer", f"{found}; {guessing}.{self._habit(j)}"
        if self._bias[1][j] > BIAS:
            return "biased", f"{self._favouritism(j)} {found}."
        if skill - Z_INTERVAL * error <= 0:
            return "too-few", f"{found}, and {guessing}: more labels would tell them apart."
        return "ok", f"{found}; {guessing}."

    @cached_property
    def _shares(self) -> tuple[Floats, Floats]:
        """Per annotator and class, its share of their labels and of their items' true classes."""
        n = np.maximum(self.referee.n_checked, 1)[:, None]
        return self.referee.record.given / n, self.referee.record.met / n

    @cached_property
    def _skill(self) -> tuple[Floats, Floats, Floats]:
        """Accuracy by chance; skill, from 0 for chance to 1 for no errors; its standard error.

        With two classes skill is sensitivity + specificity - 1, whatever the class shares.
        """
        (given, met), n = self._shares, np.maximum(self.referee.n_checked, 1)
        chance = np.einsum("jk,jk->j", given, met)
        room = np.maximum(1 - np.einsum("jk,jk->j", met, met), 1e-9)
        gain = self.referee.record.right.sum(axis=1) / n - chance
        # Chance moves with the sample too, and cancels part of the noise: Fleiss, Cohen and
        # Everitt's variance of kappa for independent ratings.
        moving = np.einsum("jk,jk,jk->j", given, met, given + met)
        variance = np.maximum(chance + chance**2 - moving, 0) + 1 / n
        return chance, gain / room, np.sqrt(variance / self.accuracy.size) / room

    def _is_selective(self, j: int) -> bool:
        """Whether they work like a labelling rule, whose skill lies in when it abstains."""
        if not self.referee.one_class[j]:
            return False
        share = self.referee.class_shares[self.referee.record.given[j].argmax()]
        error = np.sqrt(share * (1 - share) / self.accuracy.size[j])
        return bool(self.accuracy.mean[j] > share + Z_STRICT * error)

    @cached_property
    def _only_rules(self) -> bool:
        return bool(self.referee.one_class.all())

    def _has_specialty(self, j: int) -> bool:
        """Whether they recognise some class well, however they do on the others."""
        if self.referee.one_class[j]:
            return False
        who = np.array([j])
        return bool(
            (self.referee.hit_rate(who) - self.referee.false_rate(who)).max() > EXPERT_SKILL
        )

    @cached_property
    def _bias(self) -> tuple[Floats, Floats]:
        """The class that each overuses most, and a lower bound on the excess share of labels."""
        (given, met), skill = self._shares, np.clip(self._skill[1], 0, 1)[:, None]
        # Evenly spread errors favour the rare classes, and that is no bias.
        excess = given - met - (1 - skill) * np.maximum(1 / len(self.classes) - met, 0)
        rows, favourite = np.arange(len(given)), excess.argmax(axis=1)
        error = np.sqrt((1 - self.accuracy.mean) / np.maximum(self.referee.n_checked, 1))
        return favourite, excess[rows, favourite] - Z_INTERVAL * error

    def _favouritism(self, j: int) -> str:
        k, (given, met) = self._bias[0][j], self._shares
        return (
            f"Gave '{self.classes[k]}' on {given[j, k]:.0%} of items, "
            f"where it is true of about {met[j, k]:.0%}."
        )

    def _habit(self, j: int) -> str:
        return f" {self._favouritism(j)}" if self._bias[1][j] > BIAS else ""

    @cached_property
    def _copied(self) -> dict[int, str]:
        """The evidence against each copier, from the pair with the most shared items."""
        evidence = {}
        for pair in self.copies.sort_values("shared", kind="stable").itertuples():
            for j, other in ((pair.first, pair.second), (pair.second, pair.first)):
                evidence[j] = (
                    f"Gave the same label as {self.annotators[other]} on "
                    f"{1 - pair.differing / pair.shared:.0%} of {int(pair.shared):,} shared items, "
                    f"errors included; working apart would give about {1 - pair.expected:.0%}. "
                    "The labels do not show who copied whom."
                )
        return evidence
