"""What the report says about ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural
from annotrust.kinds.rating.result import RatingResult
from annotrust.report import blocks, flags
from annotrust.report.axes import number_axis
from annotrust.report.shell import Finding, Page, Section, section
from annotrust.report.wording import clip, listed, person

BINS = 20


def page(result: RatingResult) -> Page:
    data = result.data
    steps = listed([f"{k} for “{clip(step)}”" for k, step in enumerate(data.classes[:12], 1)])
    return Page(
        lede=blocks.lede(
            result,
            f"gave {plural(len(data), 'rating')}",
            "one score per item",
            f"Scores count {steps}." if data.in_words else "",
        ),
        findings=(
            flags.flags_finding(result, "Nobody appears to guess, copy or rate far off."),
            _leniency(result),
            blocks.alpha_finding(result),
            _line(result),
        ),
        preview=blocks.preview(result, result.item_table(), _score(result)),
        sections=_sections(result),
    )


def _leniency(result: RatingResult) -> Finding | None:
    table = _by_leniency(result)
    if len(table) < 2 or table["bias_low"].max() <= table["bias_high"].min():
        return None
    bias, write = table["bias"], _score(result).write
    detail = f"{person(table.index[0])} rates highest, and {clip(table.index[-1])} lowest."
    if not result.model.method.is_plain:
        detail += " The scores allow for that."
    claim = "lies between the most lenient annotator and the harshest."
    return Finding("leniency", "plain", write(bias.max() - bias.min()), claim, detail)


def _line(result: RatingResult) -> Finding | None:
    details, write = result.facts["details"], _score(result).write
    crowd = (result.fit.score.mean() - details["intercept"]) / details["slope"]
    shift, slope = result.fit.score.mean() - crowd, details["slope"]
    if float(write(abs(shift))) == 0 and round(slope, 2) == 1:
        return None
    claim = f"is how far the known scores moved the others {'up' if shift > 0 else 'down'}."
    detail = f"That is on average. They also multiplied the gaps between scores by {slope:.2f}."
    return Finding("scores", "plain", write(abs(shift)), claim, detail)


def _sections(result: RatingResult) -> Iterator[Section]:
    data, score = result.data, result.fit.score
    axis = number_axis([score.min(), score.max(), *data.steps])
    write, (low, middle, high) = _score(result).write, np.quantile(score, [0.05, 0.5, 0.95])
    yield section(
        "scores",
        "Scores",
        "sections/scores.html",
        lede=f"Half of the items score above {write(middle)}, and nine in ten lie between "
        f"{write(low)} and {write(high)}.",
        axis=axis,
        counts=np.histogram(score, BINS, (axis.start, axis.end))[0],
    )
    note = (
        "ICC is the intraclass correlation, of one rating or of the mean of an item's k ratings. "
        "All but the consistency forms count a steady bias as disagreement."
    )
    yield blocks.agreement_section(result, note)
    lede = (
        "The correlation is with what very many annotators would say, or with the true scores if "
        "there is gold. Noise is how far a rating strays from someone's own habits."
    )
    noise = _score(result)._replace(name="noise", title="Noise", interval=False)
    yield blocks.annotators_section(result, lede, [result.columns[0], noise])
    yield _leniency_section(result)
    columns = [_score(result), _score(result)._replace(name="mean", title="Mean", interval=False)]
    lede = "These items have the fewest or least reliable ratings, or some that lie far apart."
    yield blocks.least_sure_section(result, result.item_table(), columns, lede)


def _by_leniency(result: RatingResult) -> pd.DataFrame:
    table = flags.ranked(result).dropna(subset="bias")
    return table.sort_values("bias", ascending=False, kind="stable")


def _leniency_section(result: RatingResult) -> Section:
    table = _by_leniency(result)
    bias = Column("bias", "Bias", f"+z.{result.measure.decimals}f", interval=True)
    columns = [bias, result.auditor.columns[2]]
    return blocks.listed_section(
        "leniency",
        "Leniency",
        "Who is lenient, and who is harsh?",
        "Bias is how much higher someone rates a middling item than the average annotator does. A "
        "scale above 1 means that they spread their ratings more widely, and one below 1 that they "
        "keep to the middle.",
        blocks.estimates(table, "annotator", columns, which="the most lenient", guide=0),
    )


def _score(result: RatingResult) -> Column:
    return Column("score", "Score", f"z.{result.measure.decimals}f", interval=True)
