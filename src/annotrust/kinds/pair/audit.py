"""The audit of those who compare: how well each follows the others, and who favours a side."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import SPAMMER, TOO_FEW, Column, Flag
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import plural
from annotrust.kinds.pair.measure import PairMeasure
from annotrust.stats.intervals import Z_90, Z_STRICT, Interval, Z

LEFT = ("favours the left side", "favour the left side")
RIGHT = ("favours the right side", "favour the right side")
FLAGS = {
    "ok": Flag("plain", "Better than guessing, and not shown to favour a side strongly."),
    "too-few": TOO_FEW,
    "biased": Flag(
        "warn",
        "Favours the item on one side, whichever it is.",
        lambda row: LEFT if row.side_bias > 0 else RIGHT,
    ),
    "spammer": SPAMMER,
    "adversarial": Flag(
        "bad",
        "Prefers what the others do not. May have the question reversed.",
        ("chooses the wrong way round", "choose the wrong way round"),
    ),
}
SPAMMER_SKILL = 1 / 3
SIDE_BIAS = 0.4
"""With this bias in log odds, someone takes one side of equal items three times in five."""
MAX_ERROR = 0.5
"""With a larger standard error, a typical annotator cannot be told from one who guesses."""


class PairAuditor(Auditor[PairMeasure]):
    """`skill` is 1 for the typical annotator, and `side_bias` is in log odds toward the left."""

    columns = (
        Column("skill", "Skill", "z.2f", interval=True),
        Column("side_bias", "Side bias", "+z.2f", interval=True),
        Column("tie_rate", "Ties", ".0%"),
    )
    own_flags = FLAGS
    score_name = "Agreement with the order"

    def figure(self, people: People) -> Interval:
        """Each one's skill, moved by as much as their slope in the group differs from their own."""
        own, overall = self._evidence(people), self._evidence(self.everyone)["slope"]
        shift = (self.measure.fit.parameters["skill"] - overall)[people.annotator]
        interval = Interval.around(own["slope"] + shift, own["error"])
        return Interval(*np.where(own["error"] < 10 * MAX_ERROR, interval, np.nan))

    def judged(self) -> pd.DataFrame:
        data, parameters = self.measure.data, self.measure.fit.parameters
        n_sided, (skill, side_bias, _) = data.sum_by_annotator(data.has_sides), self.columns
        bias = np.where(n_sided > 0, parameters["side_bias"], np.nan)
        bias_error = np.sqrt(parameters["side_bias_variance"])
        evidence = self._evidence(self.everyone)
        checked_skill = np.where(evidence["n_checked"] > 0, parameters["skill"], np.nan)
        columns = {
            **skill.of(Interval.around(checked_skill, np.sqrt(parameters["skill_variance"]))),
            **side_bias.of(Interval.around(bias, bias_error)),
            "tie_rate": data.sum_by_annotator(data.won == 0.5) / data.per_annotator.clip(1),
        }
        if data.has_gold.any():
            columns |= Column("accuracy", "Accuracy").of(self._accuracy())
        return self.flagged(
            columns,
            _judge,
            **evidence,
            is_biased=np.abs(bias) - Z_90 * bias_error > SIDE_BIAS,
            left=data.sum_by_annotator(data.has_sides & (data.won == 1)) / n_sided.clip(1),
            right=data.sum_by_annotator(data.has_sides & (data.won == 0)) / n_sided.clip(1),
        )

    def answer_scores(self) -> Floats:
        is_ahead = (np.sign(self.measure.fit.expected - 0.5) + 1) / 2
        return np.where(self._checked, 1 - np.abs(is_ahead - self.measure.data.won), np.nan)

    def departures(self) -> tuple[Ints, list[str]]:
        data = self.measure.data
        rows = np.flatnonzero(data.first_won != self.measure.final(data.unit))
        sides = np.where(data.has_sides, np.where(data.won == 1, "left item", "right item"), "item")
        habits = [f"Chose the {side} where it was not the better one" for side in sides[rows]]
        return rows, list(
            np.where(data.won[rows] == 0.5, "Called a tie where one was better", habits)
        )

    def usual_scores(self, scores: Floats) -> Floats:
        """Few pairs have two annotators, so this is what the model expects of a typical one."""
        return np.maximum(self.measure.fit.expected, 1 - self.measure.fit.expected)

    @cached_property
    def _checked(self) -> Bools:
        """The answers on a known pair, or about an item that somebody else compared too."""
        data = self.measure.data
        item, annotator = np.append(data.item, data.right), np.tile(data.annotator, 2)
        anyone = np.zeros(data.n_items, annotator.dtype)
        anyone[item] = annotator
        is_shared = np.bincount(item, annotator != anyone[item], data.n_items) > 0
        return np.asarray(is_shared[data.item] | is_shared[data.right] | data.is_known[data.unit])

    def _accuracy(self) -> Interval:
        """The share of their choices that are of the better item. It takes gold to correct it."""
        data, (gap, variance) = self.measure.data, self.measure.predictions.T
        first = np.where(data.is_known, data.known, special.ndtr(gap / np.sqrt(variance)))[
            data.unit
        ]
        counts = (data.won != 0.5) & (data.known[data.unit] != 0.5)
        right = 1 - np.abs(first - data.first_won)
        return self.share_right(self.everyone, right * counts, counts * 1.0)

    def _evidence(self, people: People) -> dict[str, Floats]:
        """The slope of each one's answers on a typical annotator's expected ones.

        Unlike `skill` it has no prior, and no answer is judged by scores that it helped to set.
        """
        checked, total = self._checked, people.total
        x, y = (2 * self.measure.fit.expected - 1) * checked, 2 * self.measure.data.won - 1
        decided, information = checked & (y != 0), total(x * x) + 1e-12
        return {
            "n_checked": total(checked).astype(int),
            "slope": total(x * y) / information,
            "error": information**-0.5,  # An answer's variance is at most 1.
            "luck": np.sqrt(total((x * y) ** 2)) / information,  # If they guessed.
            "agreeing": total(decided * (np.sign(x * y) + 1) / 2) / total(decided).clip(1),
            "n_decided": total(decided).astype(int),
        }


def _judge(row: Any) -> tuple[str, str]:
    if row.n_checked < MIN_CHECKED:
        return "too-few", f"Only {plural(row.n_checked, 'answer')} could be checked against others."
    follows = (
        f"Chose the item that the other answers favour in {row.agreeing:.0%} of "
        f"{plural(row.n_decided, 'comparison')}, where guessing would give 50%."
        if row.n_decided
        else "Never chose between two items."
    )
    if row.tie_rate > 0.5:
        follows += f" Called {row.tie_rate:.0%} of their comparisons a tie."
    # A lean that is likely strong and surely there is told, even where it earns no flag.
    if abs(row.side_bias) > SIDE_BIAS and row.side_bias_low * row.side_bias_high > 0:
        follows = (
            f"Chose left {row.left:.0%} of the time and right {row.right:.0%}; between equal "
            f"items, left would get {special.expit(row.side_bias):.0%} of the wins. {follows}"
        )
    if row.slope + Z_STRICT * row.error < 0:
        return "adversarial", f"{follows} They may have the question the wrong way round."
    if row.slope + Z * row.error < SPAMMER_SKILL and row.skill_high < 2 * SPAMMER_SKILL:
        return "spammer", follows
    if row.is_biased:
        return "biased", follows
    if row.error > MAX_ERROR or row.slope <= Z * row.luck:
        return "too-few", f"{follows} That leaves too much open."
    return "ok", follows
