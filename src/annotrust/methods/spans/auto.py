"""The default method for spans."""

from dataclasses import dataclass

import numpy as np

from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.core.progress import stage
from annotrust.methods.frames.base import Context
from annotrust.methods.frames.options import option
from annotrust.methods.spans import votes
from annotrust.methods.spans.chain import BEGIN, Chain, allowed
from annotrust.methods.spans.frame import Judged, SpanMethod, best_first
from annotrust.methods.spans.habits import Actions, pseudo_counts, smoothing
from annotrust.methods.spans.layout import UNKNOWN, Layout, Stretches
from annotrust.methods.spans.rules import echoes_of_rules
from annotrust.methods.spans.tagger import Examples, Tagger
from annotrust.stats.calibration import FITTED, damping

TAGGER_ROUNDS = (1, 3)
TEXT_WEIGHT = 1.4
"""One pass of training leaves the tagger's scores too flat."""
VOTE_WEIGHT = 0.35
SMALL_JOB = 150
"""A model that learned from so many marks leaves half of the choice to the plain vote."""


@dataclass(frozen=True, kw_only=True)
class Auto(SpanMethod):
    """A chain of true tags, which the text predicts and each annotator reports with their habits.

    P(tags, votes) is the product over tokens of P(tag | previous tag, text) and, for each
    annotator, P(action | tag, their previous action). A span's confidence mixes its posterior with
    the share of annotators who marked exactly that span.

    >>> crowd = annotrust.simulate.spans(n_items=50)
    >>> result = aggregate(crowd.annotations, items=crowd.items, answer="spans", method=Auto())
    """

    name = "auto"
    citation = "after Simpson and Gurevych (2019), with a cross-fitted tagger and whole-span votes"
    takes_prior = probabilistic = True

    rounds: int = option(6, minimum=1)
    """The rounds of EM. Run to its end, it drifts toward explaining the votes by the text."""
    threshold: float = option(0.33, above=0, below=1)
    """The least score of a final span. Lower finds more, and higher is more often right."""
    use_text: bool = True

    def learn(self, layout: Layout, context: Context) -> tuple[Parameters, Judged]:
        data, prior, actions = layout.data, context.prior, Actions.of(layout)

        def with_earlier(name: str, counts: Floats) -> Floats:
            return counts + prior[name] if prior is not None and name in prior else counts

        marked = with_earlier("marked", votes.marks_by_class(data))
        read = with_earlier("read", layout.tokens_read())
        usual = votes.usual_rates(marked, read)
        silence = votes.silence_weights(marked, read, usual)
        any_action, echo = smoothing(marked), echoes_of_rules(layout)
        pseudo = pseudo_counts(silence, any_action)
        examples = Examples.of(layout, context.seed) if self.use_text else None
        tags = votes.tag_shares(layout, silence)
        is_known, is_read = layout.known != UNKNOWN, layout.n_votes > 0
        tags[is_known] = np.eye(layout.n_tags)[layout.known[is_known]]
        transitions: Floats = (tags[:-1] * is_read[1:, None]).T @ tags[1:]
        text: Floats = np.zeros_like(tags)
        tagger = {}
        with stage("Fitting"):
            for k in range(self.rounds):
                if examples is not None and k in TAGGER_ROUNDS:
                    text, fitted = examples.cross_fit(tags)
                    tagger = fitted._asdict()
                habits = with_earlier("habits", actions.tally(tags))
                transition = normalize((transitions + 1) * allowed(data.n_classes))
                emission = log_emission(
                    layout, actions.log_likelihood(habits, pseudo), text, transition
                )
                emission[is_known] = np.where(tags[is_known] > 0.5, 0, -np.inf)
                chain = Chain.of(emission, transition, layout.bounds)
                tags, transitions = chain.tags, chain.transitions
        parameters = Parameters(
            shared={
                "transition": transition,
                "usual": usual,
                "smoothing": any_action,
                "n_marks": np.asarray(marked.sum()),
                **tagger,
            },
            per_annotator={"habits": habits, "marked": marked, "read": read, "echo": echo},
            newcomer={"habits": _newcomer(habits)},
        )
        return parameters, self._decide(layout, chain, parameters)

    def judge(self, layout: Layout, parameters: Parameters) -> Judged:
        pseudo = pseudo_counts(_silence(parameters), parameters["smoothing"])
        of_votes = Actions.of(layout).log_likelihood(parameters["habits"], pseudo)
        text, transition = np.zeros_like(of_votes), parameters["transition"]
        if "weights" in parameters:
            text = Tagger(parameters["features"], parameters["weights"]).scores(layout)
        emission = log_emission(layout, of_votes, text, transition)
        chain = Chain.of(emission, transition, layout.bounds)
        return self._decide(layout, chain, parameters)

    def _decide(self, layout: Layout, chain: Chain, parameters: Parameters) -> Judged:
        spans, mark = votes.with_marked(layout, Stretches(*chain.likely_spans(layout.sequence)))
        share = votes.span_shares(layout, spans, mark, _silence(parameters))
        score = (1 - VOTE_WEIGHT) * chain.probability(*spans) + VOTE_WEIGHT * share
        least: Floats = np.zeros(len(score))
        if parameters["echo"].any():  # The chain takes what only one rule can find for its mistake.
            least = votes.span_shares(layout, spans, mark, parameters["echo"])
        # Spans of one class that overlap are mostly one span, whose boundaries are in doubt.
        chance = np.maximum(score, least)
        rivalry = np.maximum(votes.rivalry(layout, spans, chance), 1)
        confidence = (1 - FITTED[self.answer]["shared"]) * chance / rivalry
        score += (share - score) * SMALL_JOB / (SMALL_JOB + parameters["n_marks"])
        chosen = best_first(spans, np.maximum(score, least), self.threshold)
        return Judged(spans, confidence, chosen, chain.tags[:, BEGIN].sum(axis=1))


def _silence(parameters: Parameters) -> Floats:
    return votes.silence_weights(*(parameters[name] for name in ("marked", "read", "usual")))


def log_emission(layout: Layout, of_votes: Floats, text: Floats, transition: Floats) -> Floats:
    """(position, tag): the votes' log likelihood, and what the text does to the transitions.

    The text reweights the tags that may follow each tag, and those weights are scaled to sum to 1.
    Otherwise every token that looks like part of a name would add to the odds of one long span.
    """
    text = TEXT_WEIGHT * (text - text.max(axis=1, keepdims=True))
    total = np.log(np.exp(text) @ transition.T)
    total[np.diff(layout.sequence, prepend=-1) > 0] = 0
    n_voices = np.bincount(layout.votes.position, layout.votes.kin_share, len(total))
    return np.asarray(of_votes / damping(n_voices)[:, None] + text - np.roll(total, -1, axis=0))


def _newcomer(habits: Floats) -> Floats:
    """The counts of an annotator who does as the average one, and as much."""
    return np.asarray(habits.sum(axis=0) / max(len(habits), 1))
