"""The default method for multi-select answers, and its baseline."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from annotrust.core.arrays import Floats, Ints
from annotrust.core.fit import Parameters
from annotrust.core.selections import UNKNOWN, SelectionFit, Selections
from annotrust.core.threads import by_blocks
from annotrust.core.voices import one_per_voice
from annotrust.engine.em import EMRun, run_em
from annotrust.methods.frames.base import BaseMethod, Context
from annotrust.methods.frames.options import option
from annotrust.methods.multi import prior
from annotrust.methods.multi.rates import Rates, Ticks, ignored_ticks, pooled_rate
from annotrust.methods.specialists import specialist_warnings, still_ignored
from annotrust.stats.calibration import FITTED
from annotrust.stats.shift import label_shift

USUAL_HIT, USUAL_FALSE_ALARM, USUAL_FALSE_SHARE = 0.8, 0.05, 0.25
"""What is presumed of a crowd until its answers are checked. The last is of a class's ticks."""


@dataclass(frozen=True, kw_only=True)
class MultiMethod(BaseMethod[Selections, SelectionFit]):
    """A way to aggregate any number of classes per item."""

    answer = Selections.answer


@dataclass(frozen=True, kw_only=True)
class Majority(MultiMethod):
    """A class applies if more than half of an item's annotators ticked it.

    Its probabilities are the shares of the votes.
    """

    name = "majority"
    citation = "A vote on each class"

    def fit(self, data: Selections, context: Context) -> SelectionFit:
        return self.predict(data, Parameters())

    def predict(self, data: Selections, parameters: Parameters) -> SelectionFit:
        return SelectionFit(posterior=Ticks(data, data.voice).vote_shares())


@dataclass(frozen=True, kw_only=True)
class Auto(MultiMethod):
    """Each annotator has a hit rate and a false-alarm rate, pooled across classes.

    P(j ticks k | k applies) = hit[j, k], and P(j ticks k | it does not) = false_alarm[j, k].
    People omit far more than they invent, so one tick among three can be enough. Each class has
    its own share of the items, which an item's other classes and its content then shift.
    """

    name = "auto"
    citation = "annotrust, after Dawid and Skene (1979), with each class a question of yes or no"

    max_iter: int = option(300, minimum=1)
    tol: float = option(1e-4, minimum=0)

    def fit(self, data: Selections, context: Context) -> SelectionFit:
        # The mean of an annotator's repeats is surer than one answer, so EM hears just one of them.
        voice, ignores = one_per_voice(data.item, data.annotator), ignored_ticks(data)
        heard, ticks = Ticks(data, voice * data.kin_share, ignores), Ticks(data, data.say, ignores)
        run = self._run(heard)
        share, rates, newcomer = _m_step(heard, run.state)
        log_prior = special.logit(share) + ticks.batch_shift(run.state, share)
        log_ratio = ticks.log_ratio(rates)
        sources = prior.learn_sources(data, special.expit(log_prior + log_ratio), share)
        weights = prior.weigh_sources(sources.shifts, log_prior, log_ratio)
        parameters = Parameters(
            shared={"share": share, "source_weights": weights, **sources.arrays},
            per_annotator={"hit": rates.hit, "false_alarm": rates.false_alarm, "ignores": ignores},
            newcomer=newcomer,
        )
        fit = _pooled(ticks, log_prior + log_ratio + np.tensordot(weights, sources.shifts, 1))
        fit = replace(fit, warnings=specialist_warnings(data, ignores))
        return replace(fit, parameters=parameters, history=run.history, converged=run.converged)

    def predict(self, data: Selections, parameters: Parameters) -> SelectionFit:
        ticks = Ticks(data, data.say, still_ignored(data, parameters))
        log_ratio = ticks.log_ratio(Rates(parameters["hit"], parameters["false_alarm"]))
        log_odds = special.logit(parameters["share"]) + log_ratio
        answered = special.expit(log_odds[data.per_item > 0])
        for k, share in enumerate(parameters["share"]):
            chances = np.column_stack([1 - answered[:, k], answered[:, k]])
            log_odds[:, k] += np.diff(label_shift(chances, np.array([1 - share, share])))
        shifts = prior.saved_shifts(data, special.expit(log_odds), parameters.shared)
        shift = np.tensordot(parameters["source_weights"], shifts, 1)
        return _pooled(ticks, log_odds + shift)

    def _run(self, ticks: Ticks) -> EMRun[Floats]:
        data, start = ticks.data, ticks.start(USUAL_FALSE_SHARE)
        fixed = np.nonzero(ticks.is_undecidable)

        def step(posterior: Floats) -> tuple[Floats, float]:
            share, rates, _ = _m_step(ticks, posterior)
            usual, shift = special.logit(share), ticks.batch_shift(posterior, share)
            ratio = ticks.log_ratio(rates)
            posterior = by_blocks(
                lambda i: _certain(special.expit(usual + shift[i] + ratio[i]), data.gold[i]),
                ratio.shape,
            )
            posterior[fixed] = start[fixed]  # They would only drift.
            # What settles last is how many classes apply. Under pooled rates, the likelihood can
            # stand still long before.
            return posterior, float(posterior.sum() / max(data.n_items, 1))

        return run_em(step, _certain(start, data.gold), max_iter=self.max_iter, tol=self.tol)


def _m_step(ticks: Ticks, posterior: Floats) -> tuple[Floats, Rates, dict[str, Floats]]:
    """Each class's share, the annotators' rates, and the rates of a newcomer."""
    data = ticks.data
    answered = ticks.n_looking > 0
    n_cases = posterior.sum(axis=0, where=answered).clip(*ticks.plausible_cases)
    share = (n_cases + 1) / (answered.sum(axis=0) + 2)
    # An answer counts only if its item has gold or an independent annotator.
    checked = (ticks.n_looking > 1) | (data.gold != UNKNOWN)
    hit, crowd_hit = pooled_rate(*ticks.counts(posterior * checked), USUAL_HIT)
    # Or the ticks of a rare class would all be presumed false.
    n_ticks = np.bincount(ticks.label, minlength=len(share))
    n_answers = len(data) if ticks.looks is None else data.per_annotator @ ticks.looks
    most = USUAL_FALSE_SHARE * (n_ticks + 1) / (n_answers + 2)
    alarm, crowd_alarm = pooled_rate(
        *ticks.counts((1 - posterior) * checked), USUAL_FALSE_ALARM, most
    )
    return share, Rates(hit, alarm), {"hit": crowd_hit, "false_alarm": crowd_alarm}


def _pooled(ticks: Ticks, log_odds: Floats) -> SelectionFit:
    data, model = ticks.data, special.expit(log_odds)
    voted = np.where(ticks.n_looking > 0, ticks.vote_shares(), model)
    posterior = np.tensordot(FITTED[data.answer]["weights"], [model, voted], 1)
    return SelectionFit(posterior=posterior, raw=model)


def _certain(posterior: Floats, known: Ints) -> Floats:
    return np.where(known == UNKNOWN, posterior, known)
