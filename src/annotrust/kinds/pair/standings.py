"""Scores over all prompts, corrected by people's verdicts on a random sample of them.

Judges may all favour one system, and their answers cannot show it. So each item gets an offset,
which the sample estimates:

    P(people prefer a to b) = sigmoid(score[a] + offset[a] - score[b] - offset[b]).
"""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from annotrust.core.arrays import Floats, pair_codes
from annotrust.core.comparisons import Comparisons, PairFit
from annotrust.methods.pair.method import Scores
from annotrust.stats.powered import Regression, Sample, design_effect

OFFSET_SPREAD = 0.7
"""The spread in log odds. A system that wins half by the judges may win a third by people."""
MAX_ITEMS = 1000
ROUNDS = 20


def corrected(data: Comparisons, fit: PairFit, judged: Floats) -> PairFit:
    """`judged` is the first item's share of each unit's win, by the annotators alone."""
    units, n = np.flatnonzero(data.sampled), data.n_items
    if n > MAX_ITEMS or not np.array_equal(fit.score, fit.strength):
        return fit
    first, second, *_, prompt = data.pairs
    pair = pair_codes(first, second)
    usual = np.bincount(pair, judged) / np.bincount(pair)
    weights = data.sample_weights[units] / data.sample_weights[units].mean()
    sample = Sample(data.known[units], judged[units], weights, pair[units], prompt[units])
    # The luck of which prompts were sampled is taken out, as far as the judges show it.
    slope = Regression.of(sample, len(usual)).slope
    won = sample.found - slope * (sample.predicted - usual[sample.group])
    sides = sparse.eye_array(n, format="csr")
    design = sides[first[units]] - sides[second[units]]
    offset, noise = np.zeros(n), 1.0
    for _ in range(ROUNDS):
        p = special.expit(design @ (fit.strength + offset))
        curvature = (design.T * (weights * p * (1 - p))) @ design
        precision = curvature.toarray() / noise + np.eye(n) / OFFSET_SPREAD**2
        slopes = design.T @ (weights * (won - p)) / noise - offset / OFFSET_SPREAD**2
        offset += np.linalg.solve(precision, slopes).clip(-1, 1)
        noise = (weights**2 @ (won - p) ** 2 + 1) / (weights @ (p * (1 - p)) + 1)
        noise *= design_effect(won - p, weights, sample.cluster)
    size = np.bincount(fit.group)[fit.group]
    variance = np.linalg.inv(precision).diagonal() - OFFSET_SPREAD**2 / size
    variance = variance.clip(0) + fit.variance * (size - 1).clip(1) / size
    scores = Scores.in_log_odds(fit.strength + offset, variance, fit.group)
    return replace(fit, **scores._asdict(), is_corrected=True)
