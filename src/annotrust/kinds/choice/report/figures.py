"""The report's plots as Matplotlib figures. None is registered with pyplot or opens a window."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from annotrust.analysis.audit.terms import CLEAR, FOR_MACHINES
from annotrust.core.arrays import Floats, Ints
from annotrust.core.errors import UnsupportedDataError
from annotrust.kinds.choice.audit.flags import FLAGS
from annotrust.kinds.choice.report import annotators, confidence
from annotrust.kinds.choice.report.calibration import calibrate
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.topics import TEXTS_PER_TOPIC, find_topics
from annotrust.report.blocks import ZONES, agreement_of
from annotrust.report.wording import clip, percent

MAX_ROWS = 40
"""More rows than this could not be named legibly."""
BLUE = "#1d6489"
GREY = "#7a838e"
TONES = {"plain": BLUE, "quiet": GREY, "good": "#1c7550", "warn": "#d98a1c", "bad": "#b5352b"}
BANDS = {"sure": BLUE, "likely": "#8fbad1", "doubtful": "#e9a23b"}


def plot_agreement(result: ChoiceResult) -> Figure:
    """The coefficients of agreement, with 90% intervals."""
    table, titles = agreement_of(result).coefficients, result.measure.coefficients
    figure, axes = _figure("Agreement, with 90% intervals", height=2.2)
    _intervals(axes, table["value"], table["low"], table["high"], BLUE)
    _name_ticks(axes.yaxis, titles.values())
    axes.axvline(ZONES[-1].start, color=GREY, linestyle=":")
    axes.set_xlim(min(table["low"].fillna(0).min(), 0) - 0.02, 1.02)
    return figure


def plot_confidence(result: ChoiceResult) -> Figure:
    """A histogram of the items' confidence."""
    result.data.require("choice", "plot_confidence")
    starts, counts, bands = confidence.histogram(result)
    figure, axes = _figure("Items by confidence", xlabel="Confidence", ylabel="Items")
    colours = [BANDS[band] for band in bands]
    axes.bar(starts, counts, 1 / confidence.N_BINS, align="edge", color=colours, edgecolor="white")
    _in_percent(axes.xaxis)
    return figure


def plot_review(result: ChoiceResult) -> Figure:
    """How many errors a review would find, starting from the least confident item."""
    result.data.require("choice", "plot_review")
    if not result.model.method.probabilistic:
        raise UnsupportedDataError(
            f"Expected errors need probabilities, but {result.model.method.name} gives scores. "
            "Use auto or another probabilistic method."
        )
    checked, found = confidence.review_curve(result)
    title = "Errors that a review would find"
    figure, axes = _figure(title, xlabel="Items checked", ylabel="Expected errors found")
    axes.plot(checked, found, color=BLUE, linewidth=2, label="Least confident first")
    axes.plot([0, checked[-1]], [0, found[-1]], color=GREY, linestyle=":", label="At random")
    axes.legend(frameon=False, loc="lower right")
    return figure


def plot_annotators(result: ChoiceResult) -> Figure:
    """Each annotator's accuracy by flag: with its interval, or against workload if over 40."""
    result.data.require("choice", "plot_annotators")
    table = result.audit.sort_values("accuracy", ascending=False, kind="stable")
    if len(table) <= MAX_ROWS:
        figure, axes = _figure("Accuracy, with 90% intervals", height=1.2 + 0.25 * len(table))
        colours = [TONES[result.auditor.flags[flag].tone] for flag in table["flag"]]
        _intervals(axes, table["accuracy"], table["accuracy_low"], table["accuracy_high"], colours)
        flagged = ~table["flag"].isin(CLEAR)
        notes = (" (" + table["flag"] + ")").where(flagged, "")
        _name_ticks(axes.yaxis, [clip(name, 24) + note for name, note in notes.items()])
        axes.set_xlim(0, 1.02)
        _in_percent(axes.xaxis)
        return figure

    figure, axes = _figure("Accuracy and workload", xlabel="Annotations given", ylabel="Accuracy")
    markers = dict(zip(FLAGS, "oooDov", strict=True))
    markers |= {machine: markers[person] for person, machine in FOR_MACHINES.items()}
    for flag, (tone, *_) in result.auditor.flags.items():
        if len(rows := table[table["flag"] == flag]):
            marker = markers[flag]
            style: dict[str, Any] = {
                "color": TONES[tone],
                "alpha": 0.65,
                "markeredgewidth": 0,
                "label": flag,
            }
            axes.plot(rows["n_annotations"], rows["accuracy"], marker, **style)
    axes.set(xscale="log", ylim=(0, 1.02))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(frameon=False, loc="outside right center")
    _in_percent(axes.yaxis)
    return figure


def plot_confusion(result: ChoiceResult, annotator: Any) -> Figure:
    """One annotator's confusion matrix."""
    result.data.require("choice", "plot_confusion")
    matrix, title = result.confusion(annotator), f"What {clip(annotator)} says"
    figure, axes = _figure(title, height=5, xlabel="Class given", ylabel="True class")
    _heat_map(axes, matrix.to_numpy(), lowest=0)
    if len(matrix) <= MAX_ROWS:
        names = [clip(name, 24) for name in matrix.columns]
        _name_ticks(axes.xaxis, names, rotation=45, horizontalalignment="right")
        _name_ticks(axes.yaxis, names)
    return figure


def plot_topics(result: ChoiceResult) -> Figure:
    """Accuracy by topic for up to 40 annotators, marked where one is clearly strong or weak."""
    result.data.require("choice", "plot_topics")
    topics = find_topics(result)
    if topics is None:
        raise UnsupportedDataError(
            f"Topics need at least {2 * TEXTS_PER_TOPIC} items with varied texts and two or more "
            "annotations. Pass the texts as items."
        )
    rows = np.lexsort((-result.data.per_annotator, ~topics.standing.any(axis=1)))[:MAX_ROWS]
    rows = np.sort(rows)
    title = "Accuracy by topic: ▲ strong, ▼ weak"
    figure, axes = _figure(title, height=2.4 + 0.3 * len(rows))
    _heat_map(
        axes,
        topics.accuracy[rows],
        lowest=1 / max(result.data.n_classes, 2),
        standing=topics.standing[rows],
    )
    names = [annotators.topic_name(topics, topic) for topic in range(len(topics.sizes))]
    _name_ticks(axes.xaxis, [name.replace(", ", "\n") for name in names], fontsize=8)
    _name_ticks(axes.yaxis, [clip(name, 24) for name in result.data.annotators[rows]])
    return figure


def plot_calibration(result: ChoiceResult) -> Figure:
    """Accuracy against confidence on the random known answers, or on all if none is random."""
    result.data.require("choice", "plot_calibration")
    data = result.data
    check = calibrate(result, data.sampled) or calibrate(result, data.is_known)
    if check is None:
        raise UnsupportedDataError(
            "Calibration needs gold labels for some annotated items. Pass them as gold."
        )
    title = "Known answers, with 90% intervals"
    figure, axes = _figure(title, height=5, xlabel="Confidence", ylabel="Labels right")
    stated, right, low, high = zip(
        *((hits.confidence, hits.accuracy, *hits.interval) for hits in check.bins), strict=True
    )
    axes.plot([check.axis_start, 1], [check.axis_start, 1], color=GREY, linestyle=":")
    axes.vlines(stated, low, high, BLUE, linewidth=4, alpha=0.35)
    axes.scatter(stated, right, color=BLUE, zorder=3)
    _in_percent(axes.xaxis, axes.yaxis)
    return figure


class _NotebookFigure(Figure):
    """A figure that shows in a notebook even when pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def _figure(title: str, height: float = 4, **labels: Any) -> tuple[Figure, Axes]:
    figure = _NotebookFigure(figsize=(7, height), layout="constrained")
    axes = figure.add_subplot(**labels)
    axes.set_title(title, loc="left", fontweight="bold", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _intervals(axes: Axes, value: Floats, low: Floats, high: Floats, colours: Any) -> None:
    """A dot on a bar for each row, from the top down."""
    rows = np.arange(len(value))
    axes.hlines(rows, low, high, colours, linewidth=4, alpha=0.35)
    axes.scatter(value, rows, s=20, color=colours, zorder=3)
    axes.set_ylim(len(value) - 0.5, -0.5)


def _heat_map(axes: Axes, shares: Floats, *, lowest: float, standing: Ints | int = 0) -> None:
    image = axes.imshow(shares, "Blues", vmin=lowest, vmax=1, aspect="auto")
    axes.spines[:].set_visible(False)
    if shares.shape[1] > annotators.MAX_MATRIX_CLASSES:
        axes.figure.colorbar(image, format=PercentFormatter(1))
        return
    marks = np.broadcast_to(np.array(["", " ▲", " ▼"])[standing], shares.shape)
    for (row, column), share in np.ndenumerate(shares):
        if not np.isnan(share):
            colour = "white" if share > lowest + 0.6 * (1 - lowest) else "black"
            text = percent(float(share)) + marks[row, column]
            axes.text(column, row, text, ha="center", va="center", color=colour)


def _name_ticks(axis: Axis, names: Iterable[str], **style: Any) -> None:
    """Names are the user's text, so dollar signs in them start no formula."""
    names = list(names)
    axis.set_ticks(range(len(names)), names, parse_math=False, **style)


def _in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
