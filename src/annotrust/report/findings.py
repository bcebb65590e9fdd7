"""The sentences that open the report."""

from typing import NamedTuple

import numpy as np

from annotrust.analysis.topics import Topics
from annotrust.core.errors import plural
from annotrust.core.result import Result
from annotrust.report import annotators, confidence
from annotrust.report.calibration import Calibration
from annotrust.report.wording import clip, count, listed, percent

MIN_GOLD = 30
"""Fewer gold items than this cannot overrule the model's own estimate."""

CONDUCT = {
    "spammer": "little better than guessing",
    "adversarial": "systematically wrong",
    "biased": "favouring one class",
    "copier": "giving the same answers as another",
}


class Zone(NamedTuple):
    """A stretch of Krippendorff's alpha."""

    start: float
    tone: str
    reading: str


# The limits that Krippendorff (2004) proposes.
ZONES = (
    Zone(0, "warn", "low, so one annotation per item would not be enough"),
    Zone(0.667, "quiet", "fair, enough for tentative conclusions"),
    Zone(0.8, "good", "high, enough to rely on"),
)


class Finding(NamedTuple):
    """A sentence that starts with its `figure` and goes on with `claim`."""

    section: str
    tone: str
    figure: str
    claim: str
    detail: str


def headline(result: Result, check: Calibration | None) -> str:
    """The best available answer to the question of how many labels are right."""
    summary, labels = result.summary, plural(result.data.n_items, "label")
    if check and check.overall.n_items >= MIN_GOLD and not _trusts_confidence(result, check):
        return f"Going by the gold items, {_about(check.overall.accuracy)} of the labels are right"
    if summary["agreement"]["raw_agreement"] is None or result.data.n_classes < 2:
        return f"The annotations cannot show how many of the {labels} are right"
    if not summary["probabilistic"]:
        clear = 1 - confidence.bands(result).doubtful / summary["n_items"]
        return f"{percent(clear)} of the {labels} won by a clear margin"
    share = _about(1 - summary["expected_errors"] / summary["n_items"]).capitalize()
    return f"{share} of the {labels} should be right"


def findings(result: Result, check: Calibration | None, topics: Topics | None) -> list[Finding]:
    found = (
        _errors(result, check),
        check and _gold(result, check),
        _review(result),
        _flags(result),
        topics and _topics(result, topics),
        _agreement(result),
        _changes(result),
    )
    return [finding for finding in found if finding]


def _about(share: float) -> str:
    return "over 99%" if share >= 0.995 else f"about {share:.0%}"


def _trusts_confidence(result: Result, check: Calibration) -> bool:
    low, high = check.overall.interval
    return result.summary["probabilistic"] and low <= check.overall.confidence <= high


def _counted(section: str, tone: str, n: int, one: str, many: str, detail: str) -> Finding:
    return Finding(section, tone, count(n), one if n == 1 else many, detail)


def _errors(result: Result, check: Calibration | None) -> Finding | None:
    summary = result.summary
    if not summary["probabilistic"] or summary["agreement"]["raw_agreement"] is None:
        return None
    detail = "This is the model's own estimate, which misses mistakes that all annotators share."
    if check is None:
        detail += " Gold labels would put it to the test."
    n = round(summary["expected_errors"])
    wrong = "expected to be wrong."
    return _counted("confidence", "", n, f"label is {wrong}", f"labels are {wrong}", detail)


def _gold(result: Result, check: Calibration) -> Finding:
    hits, (low, high) = check.overall, check.overall.interval
    tone, detail = "", f"The 90% interval is {percent(low)} to {percent(high)}."
    if result.summary["probabilistic"]:
        if hits.confidence > high:
            tone, verdict = "bad", "so it is too sure of itself and misses some errors"
        elif hits.confidence < low:
            tone, verdict = "good", "so it errs on the side of caution"
        else:
            tone, verdict = "good", "which is within that"
        detail += f" The model expected {percent(hits.confidence)}, {verdict}."
    claim = f"of {plural(hits.n_items, 'gold item')} came out right with their gold hidden."
    return Finding("gold", tone, percent(hits.accuracy), claim, detail)


def _review(result: Result) -> Finding:
    doubts = 1 - result.confidence[confidence.doubtful_items(result)]
    limit, n = percent(confidence.DOUBTFUL), len(doubts)
    detail = f"That is {percent(n / result.data.n_items)} of all items"
    if not n:
        detail = f"No label has less than {limit} confidence."
    elif result.summary["probabilistic"]:
        share = doubts.sum() / result.summary["expected_errors"]
        detail += f", holding {percent(share)} of the expected errors. Spend the next labels there."
    else:
        detail += f": those whose label scored under {limit}."
    claim = "a second look."
    tone = "warn" if n else "good"
    return _counted("review", tone, n, f"item deserves {claim}", f"items deserve {claim}", detail)


def _flags(result: Result) -> Finding:
    table = result.annotators
    flagged = table[~table["flag"].isin(annotators.CLEAR)]
    unjudged = int((table["flag"] == "too-few").sum())
    sentences = []
    if len(flagged):
        kinds = flagged["flag"].value_counts().items()
        share = percent(flagged["n_annotations"].sum() / len(result.data))
        sentences.append(f"{listed([f'{n:,} {CONDUCT[flag]}' for flag, n in kinds])}.")
        sentences.append(f"They gave {share} of all annotations.")
    if unjudged:
        sentences.append(f"There is too little evidence to judge {plural(unjudged, 'annotator')}.")
    detail = " ".join(sentences) or "Nobody appears to guess, copy or favour a class."
    tone = "bad" if len(flagged) else "quiet" if unjudged == len(table) else "good"
    among = f"of {plural(len(table), 'annotator')}"
    claims = f"{among} needs attention.", f"{among} need attention."
    return _counted("annotators", tone, len(flagged), *claims, detail)


def _topics(result: Result, topics: Topics) -> Finding | None:
    uneven = np.flatnonzero(topics.verdict.any(axis=1))
    if not len(uneven):
        return None
    overall = topics.right[uneven].sum(axis=1) / topics.n_annotations[uneven].sum(axis=1)
    gaps = np.nan_to_num(topics.accuracy[uneven] - overall[:, None]) * topics.verdict[uneven]
    row, topic = np.unravel_index(gaps.argmax(), gaps.shape)
    detail = (
        f"For example, {clip(result.data.annotators[uneven[row]])} is right on "
        f"{percent(topics.accuracy[uneven[row], topic])} of the texts with “"
        f"{annotators.topic_name(topics, topic)}” and on {percent(overall[row])} overall."
    )
    claim = "clearly better on some topics than on others."
    claims = f"annotator does {claim}", f"annotators do {claim}"
    return _counted("topics", "", len(uneven), *claims, detail)


def _agreement(result: Result) -> Finding:
    agreement = result.summary["agreement"]
    raw, alpha = agreement["raw_agreement"], agreement["krippendorff_alpha"]
    if raw is None:
        claim = "items have two annotations, so agreement is unknown."
        return Finding("agreement", "warn", "0", claim, "Give some items to several annotators.")
    claim = "of the time, two annotations of the same item agree."
    if alpha is None:
        return Finding("agreement", "quiet", percent(raw), claim, "Only one class was given.")
    zone = next((zone for zone in reversed(ZONES) if alpha >= zone.start), ZONES[0])
    detail = f"Allowing for chance, that is {zone.reading} (Krippendorff's alpha is {alpha:.2f})."
    return Finding("agreement", zone.tone, percent(raw), claim, detail)


def _changes(result: Result) -> Finding | None:
    n = result.summary["changed_from_majority"]
    if not n:
        return None
    ties = int(np.sum(result.majority[1] & (result.winners[0] != result.majority[0])))
    detail = f"That is {percent(n / result.data.n_items)} of all items."
    if ties:
        detail += f" On {count(ties)} of them the vote was tied."
    claim = "from a plain majority vote."
    return _counted("changes", "", n, f"label differs {claim}", f"labels differ {claim}", detail)
