"""The audit of those who rate: how well each follows the consensus, and who needs attention."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.audit.auditor import MIN_CHECKED, Auditor, People
from annotrust.analysis.audit.terms import COPIER, SPAMMER, TOO_FEW, Column, Flag
from annotrust.core.annotations import Annotations
from annotrust.core.arrays import Bools, Floats, Ints
from annotrust.core.errors import plural
from annotrust.core.ratings import Ratings
from annotrust.engine.shards import LocalShards
from annotrust.kinds.rating.measure import RatingMeasure
from annotrust.methods.copies import find_links
from annotrust.methods.rating.frame import Anchor
from annotrust.methods.rating.units import Units, off_scale
from annotrust.stats.blending import VAGUE, LogOdds, blend
from annotrust.stats.intervals import Z_90, Z_STRICT, Interval, Z

LENIENT = ("is far too lenient", "are far too lenient")
HARSH = ("is far too harsh", "are far too harsh")
FLAGS = {
    "ok": Flag("plain", "Better than guessing, and not shown to be biased or to copy."),
    "too-few": TOO_FEW,
    "biased": Flag(
        "warn",
        "Far more lenient or harsh than the others.",
        lambda row: LENIENT if row.bias > 0 else HARSH,
    ),
    "copier": COPIER,
    "spammer": SPAMMER,
    "adversarial": Flag(
        "bad",
        "Rates high where others rate low. May have the scale reversed.",
        ("rates the wrong way round", "rate the wrong way round"),
    ),
}
SPAMMER_CORRELATION = 0.45
"""Such ratings are four parts noise to one part signal."""
GUESSING_CORRELATION = 0.25
"""Someone whose estimate is higher may be noisy, but is of use."""
MAX_WIDTH = 0.8
"""A wider interval of the correlation says too little for any flag."""
BIAS = 0.5
"""The line for the flag `biased`, in standard deviations of all the ratings."""
MAX_VALUES = 11
"""For finding copies, more distinct ratings than this are put into as many groups."""


class Evidence(NamedTuple):
    """Per annotator: how their ratings go with some other scores of the same items."""

    n_checked: Floats
    fisher: Floats
    """Fisher's transform of the correlation."""
    error: Floats
    ceiling: Any = 1.0
    """The correlation that the consensus of very many annotators would have with those scores."""
    is_constant: Any = False

    @classmethod
    def of(
        cls, data: Ratings, people: People, checked: Bools, scores: Floats, variance: Any = 0
    ) -> "Evidence":
        n = people.total(checked := checked & ~off_scale(data))

        def mean(values: Floats) -> Floats:
            return people.total(np.where(checked, values, 0)) / np.maximum(n, 1)

        x, y = (values - mean(values)[people.of_answer] for values in (scores, data.value))
        xx, yy = mean(x * x), mean(y * y)
        is_constant = yy <= 1e-12 * yy.max(initial=0)
        observed = np.where(is_constant, 0, mean(x * y) / np.sqrt(xx * yy + 1e-300))
        ceiling = np.sqrt(xx / (xx + mean(variance) + 1e-300)) + 1e-9
        fisher = np.arctanh(observed.clip(-0.9999, 0.9999))
        return cls(n, fisher, 1 / np.sqrt(np.maximum(n - 3, 1)), ceiling, is_constant)

    def correlation(self, z: float = 0) -> Floats:
        """`z` standard errors above its estimate."""
        shifted = np.tanh(self.fisher + z * self.error) / self.ceiling
        return np.where(self.n_checked > 3, shifted.clip(-1, 1), np.nan)

    def interval(self) -> Interval:
        return Interval(*map(self.correlation, (0, -Z_90, Z_90)))

    def log_odds(self) -> LogOdds:
        """The log odds of a correlation that is moved to lie from 0 to 1."""
        is_defined = (self.n_checked > 3) & (self.ceiling > 1e-6)
        mean = 2 * np.arctanh(np.where(is_defined, self.correlation(), 0).clip(-0.98, 0.98))
        return LogOdds(mean, np.where(is_defined, (2 * self.error / self.ceiling) ** 2, VAGUE))


class RatingAuditor(Auditor[RatingMeasure]):
    columns = (
        Column("correlation", "Correlation", "z.2f", interval=True),
        Column("bias", "Bias", "+z.2f"),
        Column("scale", "Scale", "z.2f"),
        Column("noise", "Noise"),
    )
    own_flags = FLAGS
    score_name = "Closeness to the others"

    def figure(self, people: People) -> Interval:
        return self._evidence(people).interval()

    def judged(self) -> pd.DataFrame:
        """`bias` and `noise` are in the ratings' units, and the average `scale` is 1."""
        data, parameters = self.measure.data, self.measure.fit.parameters
        units, anchor = Units(*parameters["units"]), Anchor(*parameters["anchor"])
        bias = (parameters["bias"] - anchor.bias) * units.spread
        bias_error = np.sqrt(parameters["bias_variance"]) * units.spread
        evidence = self._evidence(self.everyone)
        columns = {
            **self.columns[0].of(evidence.interval()),
            **self.columns[1].of(Interval.around(bias, bias_error)),
            "scale": parameters["scale"] / anchor.scale,
            "noise": np.sqrt(parameters["noise"]) * units.spread,
        }
        return self.flagged(
            columns,
            _judge,
            n_checked=evidence.n_checked.astype(int),
            standard="the true scores" if data.has_gold.any() else "the consensus",
            is_constant=evidence.is_constant,
            is_reversed=evidence.correlation(Z_STRICT) < 0,
            is_guessing=(evidence.correlation(Z) < SPAMMER_CORRELATION)
            & (evidence.correlation() < GUESSING_CORRELATION),
            is_biased=np.abs(bias) - Z_90 * bias_error > BIAS * units.spread,
            copying=_copying(data),
        )

    def answer_scores(self) -> Floats:
        """1 on the others' score, and 0 as far from it as two ratings of different items are."""
        data = self.measure.data
        far = (data.value - self.measure.fit.others) ** 2 / (2 * data.value.var() or 1)
        return np.where(data.is_shared[data.item], 1 - far.clip(max=1), np.nan)

    def departures(self) -> tuple[Ints, list[str]]:
        """The ratings that are further off than the score's doubt and the scatter explain."""
        data, fit = self.measure.data, self.measure.fit
        off, step = data.value - fit.score[data.item], np.diff(data.steps).min(initial=np.inf)
        scatter = np.sqrt(np.mean(off**2))
        least = Z_90 * fit.deviation[data.item] + max(scatter, step / 2 if data.n_classes else 0)
        rows = np.flatnonzero(np.abs(off) > least)
        return rows, ["Rated too high" if by > 0 else "Rated too low" for by in off[rows]]

    def _evidence(self, people: People) -> Evidence:
        data, fit = self.measure.data, self.measure.fit
        is_shared, has_gold = data.is_shared[data.item], data.has_gold[data.item]
        by_crowd = Evidence.of(data, people, is_shared & ~has_gold, fit.others, fit.others_variance)
        if not has_gold.any():
            return by_crowd
        by_gold = Evidence.of(data, people, has_gold, data.gold[data.item])
        mean, variance = blend(by_crowd.log_odds(), by_gold.log_odds(), self.gold_overlap)
        n, is_constant = by_crowd.n_checked + by_gold.n_checked, by_crowd[-1] & by_gold[-1]
        return Evidence(n, mean / 2, np.sqrt(variance) / 2, is_constant=is_constant)


def _copying(data: Ratings) -> list[str]:
    """For each annotator who shares near-identical ratings with another, a sentence on that."""
    edges = np.unique(data.value)
    if len(edges) > MAX_VALUES:
        edges = np.unique(np.quantile(data.value, np.linspace(0, 1, MAX_VALUES + 1)[1:]))
    codes = np.searchsorted(edges, data.value)
    classes = pd.RangeIndex(codes.max(initial=0) + 1)
    as_classes = Annotations.coded(data, data.item, data.annotator, codes, data.items, classes)
    sentences = [""] * data.n_annotators
    if as_classes.n_classes > 1:
        links = find_links(LocalShards(as_classes)).firm
        for first, second, shared, agreement, expected in zip(
            *links.copies(data.who.kin), strict=True
        ):
            for one, other in ((first, second), (second, first)):
                sentences[one] = (
                    f"Rated the same as {data.annotators[other]} on {agreement:.0%} of "
                    f"{plural(int(shared), 'item')}, where {expected:.0%} would be expected."
                )
    return sentences


def _judge(row: Any) -> tuple[str, str]:
    checked = plural(row.n_checked, "rating")
    follows = (
        f"Their {checked} correlate {row.correlation:.2f} with {row.standard} "
        f"({row.correlation_low:.2f} to {row.correlation_high:.2f})"
    )
    if row.n_checked < MIN_CHECKED:
        return "too-few", f"Only {checked} could be compared with anyone else's."
    if row.is_reversed:
        return "adversarial", f"{follows}. They may have the scale the wrong way round."
    if row.is_guessing and row.is_constant:
        return "spammer", f"Their {checked} are all the same, on items that others told apart."
    if row.is_guessing:
        return "spammer", f"{follows}, which is little better than guessing."
    if row.copying:
        return "copier", row.copying
    if row.is_biased:
        side = "higher" if row.bias > 0 else "lower"
        return "biased", f"Rates {abs(row.bias):.2g} {side} than the average annotator. {follows}."
    if row.correlation_low <= 0 or row.correlation_high - row.correlation_low > MAX_WIDTH:
        return "too-few", f"{follows}, which leaves too much open."
    return "ok", f"{follows}."
