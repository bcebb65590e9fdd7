"""The sentences that open the report."""

import numpy as np
import pandas as pd

from annotrust.core.errors import plural
from annotrust.kinds.choice.report import annotators, confidence
from annotrust.kinds.choice.report.calibration import GoldCheck
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.topics import Topics
from annotrust.report.blocks import ALPHA, zone_of
from annotrust.report.flags import flags_finding
from annotrust.report.shell import Finding
from annotrust.report.wording import count, percent, person, quoted


def findings(
    result: ChoiceResult, check: GoldCheck | None, topics: Topics | None, confused: pd.DataFrame
) -> list[Finding]:
    found = (
        _errors(result),
        check and _gold(result, check),
        _review(result),
        flags_finding(result, "Nobody appears to guess, copy or favour a class."),
        topics and _topics(result, topics),
        _agreement(result),
        _confused(result, confused),
        _changes(result),
    )
    return [finding for finding in found if finding]


def _counted(section: str, tone: str, n: int, one: str, many: str, detail: str) -> Finding:
    return Finding(section, tone, count(n), one if n == 1 else many, detail)


def _errors(result: ChoiceResult) -> Finding | None:
    data, accuracy = result.data, result.facts["accuracy"]
    if accuracy["basis"] == "model" or data.is_known.all():
        return None
    errors, fewest, most = (
        data.n_items * (1 - accuracy[key]) for key in ("estimate", "high", "low")
    )
    claim, detail = "expected to be wrong.", f"It could be from {count(fewest)} to {count(most)}."
    claims = f"label is {claim}", f"labels are {claim}"
    if round(errors) == 0 < round(most):  # A bare 0 would read as a promise.
        errors, detail = most, "That is the top of the range. The estimate is under one."
        claims = "label could be wrong.", "labels could be wrong."
    if data.is_known.any():
        detail += " Items with gold or a ruling count as right."
    return _counted("gold", "plain", round(errors), *claims, detail)


def _gold(result: ChoiceResult, check: GoldCheck) -> Finding:
    hits, (low, high) = check.overall, check.overall.interval
    tone, detail = "plain", "The headline also counts the labels that known answers put right."
    if result.facts["probabilistic"]:
        if hits.confidence > high:
            tone, reading = "bad", "so it is too sure of itself and misses some errors"
        elif hits.confidence < low:
            reading = "so it errs on the side of caution"
        else:
            reading = "which fits"
        detail += f" The model expected {percent(hits.confidence)}, {reading}."
    if not check.held_out:
        detail += " The answers were hidden only after the fit."
    claim = f"of {plural(hits.n_items, 'sampled item')} came out right with their answers hidden."
    return Finding("gold", tone, percent(hits.accuracy), claim, detail)


def _review(result: ChoiceResult) -> Finding | None:
    if not result.measure.can_compare:
        return None
    doubts = 1 - result.measure.confidence[confidence.doubtful_items(result)]
    limit, n = percent(confidence.DOUBTFUL), len(doubts)
    if not n:
        detail = f"No label has less than {limit} confidence."
    elif result.facts["probabilistic"]:
        share = percent(doubts.sum() / result.facts["expected_errors"])
        detail = f"Labels under {limit} confidence hold {share} of the errors the model expects."
    else:
        detail = f"The winning class scored under {limit}."
    claim = "a second look."
    tone = "warn" if n else "good"
    return _counted("review", tone, n, f"item deserves {claim}", f"items deserve {claim}", detail)


def _topics(result: ChoiceResult, topics: Topics) -> Finding | None:
    n_uneven = int(topics.standing.any(axis=1).sum())
    if not n_uneven:
        return None
    gaps = np.nan_to_num(topics.accuracy - topics.accuracy_elsewhere) * topics.standing
    who, topic = np.unravel_index(gaps.argmax(), gaps.shape)
    detail = (
        f"{person(result.data.annotators[who])} is right {percent(topics.accuracy[who, topic])} of "
        f"the time on texts like “{annotators.topic_name(topics, int(topic))}”, and "
        f"{percent(topics.accuracy_elsewhere[who, topic])} on the rest."
    )
    claim = "clearly better on some topics than on others."
    claims = f"annotator does {claim}", f"annotators do {claim}"
    return _counted("topics", "plain", n_uneven, *claims, detail)


def _agreement(result: ChoiceResult) -> Finding:
    agreement = result.facts["agreement"]
    raw, alpha = agreement["raw_agreement"], agreement["krippendorff_alpha"]
    if raw is None:
        claim = "items have two annotations, so agreement is unknown."
        return Finding("agreement", "warn", "0", claim, "Give some items to several annotators.")
    claim = "of the time, two annotations of the same item agree."
    if alpha is None:
        return Finding("agreement", "quiet", percent(raw), claim, "Only one class was given.")
    zone = zone_of(alpha)
    written = f"Krippendorff's alpha is {ALPHA.write(alpha)}"
    detail = f"Allowing for chance, that is {zone.reading} ({written})."
    return Finding("agreement", zone.tone, percent(raw), claim, detail)


def _confused(result: ChoiceResult, confused: pd.DataFrame) -> Finding | None:
    if confused.empty or result.data.n_classes < 3:
        return None
    pair = next(confused.itertuples())
    claim = f"of the mix-ups are between {quoted(pair.first)} and {quoted(pair.second)}."
    detail = "That is the first distinction to make clearer in the guidelines."
    return Finding("guidelines", "plain", percent(pair.share), claim, detail)


def _changes(result: ChoiceResult) -> Finding | None:
    n = result.facts["changed_from_majority"]
    if not n:
        return None
    ties = int(
        np.sum(
            result.measure.majority[1] & (result.measure.winners[0] != result.measure.majority[0])
        )
    )
    detail = f"That is {percent(n / result.data.n_items)} of all items."
    if ties:
        detail += f" On {count(ties)} of them the vote was tied."
    claim = "from a plain majority vote."
    return _counted(
        "changes", "plain", n, f"label differs {claim}", f"labels differ {claim}", detail
    )
