"""Annotators whose accuracy changed, within a batch or since the earlier ones.

A change must show twice: in their own record, and beside their colleagues'. So harder items make
nobody worse, and a colleague's decline makes nobody better.
"""

import numpy as np
import pandas as pd

from annotrust.analysis.audit.remarks import Remarks
from annotrust.core.arrays import Bools, Floats
from annotrust.core.responses import Responses

MIN_ANSWERS = 20
"""The fewest answers that are needed before a change, and after it."""
MIN_CHANGE = 0.08
"""With thousands of labels, a smaller change would be certain and still not worth a word."""
Z_ANY_TIME = 3.3
"""The best of all cuts through a steady record passes this about one time in fifty."""
Z_ONE_TIME = 2.33
"""The same risk, for a cut that is fixed beforehand."""


def changes_over_time(data: Responses, scores: Floats, usual: Floats, name: str) -> Remarks:
    """Cut each annotator's checked answers, in order of time, where the two parts differ most."""
    columns = {"who": data.annotator, "time": data.metadata["time"], "own": scores}
    answers = pd.DataFrame(columns).assign(net=scores - usual).dropna()
    cuts = _cuts(answers.sort_values(["who", "time"], kind="stable", ignore_index=True))
    best = cuts.loc[cuts["z_own"].abs().groupby(cuts["who"]).idxmax()]
    best = best.assign(gap=best["after"] - best["before"])
    best = best[_is_change(best["gap"], best["z_own"], best["z_net"], Z_ANY_TIME)]

    change = np.full(data.n_annotators, np.nan)
    change[best["who"]] = best["gap"]
    sentences = {
        cut.who: f"{name} {_verb(cut.gap)} from {cut.before:.0%} on the first "
        f"{cut.n_before:,} checked labels to {cut.after:.0%} on the {cut.n_after:,} after "
        f"{cut.time:%Y-%m-%d %H:%M}."
        for cut in best.itertuples()
    }
    return Remarks({"change": change}, sentences)


def changes_since(earlier: Floats, now: Floats) -> Remarks:
    """Each array has every annotator's right answers and answers."""
    n_before, n_after = earlier[:, 1], now[:, 1]
    right = np.array([earlier[:, 0], now[:, 0]])
    tested = np.minimum(n_before, n_after) >= MIN_ANSWERS
    before, after = right / np.maximum([n_before, n_after], 1)
    pooled = (right.sum(axis=0) + 1) / (n_before + n_after + 2)
    weight = tested * n_before * n_after / np.maximum(n_before + n_after, 1)
    gap, precision = after - before, np.sqrt(weight / (pooled * (1 - pooled)))
    of_colleagues = (weight @ gap - weight * gap) / np.maximum(weight.sum() - weight, 1)
    found = _is_change(gap, gap * precision, (gap - of_colleagues) * precision, Z_ONE_TIME)
    sentences = {
        j: f"Accuracy {_verb(gap[j])} from {before[j]:.0%} in earlier batches to {after[j]:.0%} "
        "in this one."
        for j in np.flatnonzero(found).tolist()
    }
    return Remarks({"change": np.where(found, gap, np.nan)}, sentences)


def _cuts(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each answer after which a record may be cut, with the two parts compared."""
    by_annotator = answers.groupby("who")
    n, n_before = by_annotator["own"].transform("size"), by_annotator.cumcount() + 1
    cuts = answers[["who", "time"]].assign(n_before=n_before, n_after=n - n_before)
    for name in ("net", "own"):
        values = by_annotator[name]
        so_far = values.cumsum()
        before, after = so_far / n_before, (values.transform("sum") - so_far) / cuts["n_after"]
        # One more error is allowed for, or a clean record would make its first slip a change.
        variance = (values.transform("var") + 1 / n) * (1 / n_before + 1 / cuts["n_after"])
        cuts[f"z_{name}"] = (after - before) / np.sqrt(variance)
    is_long = np.minimum(n_before, n - n_before) >= np.maximum(MIN_ANSWERS, n / 10)
    is_gap = answers["time"] != answers["time"].shift(-1)
    return cuts.assign(before=before, after=after)[is_long & is_gap]


def _is_change(gap: Floats, z_own: Floats, z_net: Floats, z: float) -> Bools:
    is_clear = (abs(z_own) > z) & (z_net * np.sign(gap) > Z_ONE_TIME)
    return np.asarray(is_clear & (abs(gap) >= MIN_CHANGE))


def _verb(change: float) -> str:
    return "rose" if change > 0 else "fell"
