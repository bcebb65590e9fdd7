"""Sections that suit any kind of answer: tables of estimates, annotators and agreement."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from annotrust.analysis.agreement import Agreement
from annotrust.analysis.audit.terms import Column
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.review import unit_names
from annotrust.core.errors import plural
from annotrust.io.read.tables.table import spell
from annotrust.report.axes import number_axis
from annotrust.report.flags import REMARKS, ranked, remarks
from annotrust.report.listing import Limit, fill
from annotrust.report.shell import Finding, Section, section
from annotrust.report.templating import template
from annotrust.report.votes import tallies
from annotrust.report.wording import clip, excerpt

TABLE = Limit(2_000, 1_300_000)
LEAST_SURE_ROWS, PREVIEW_ROWS = 200, 5
MAX_ANSWERS = 6
"""How many different ones a note on the votes names."""
CONFIDENCE = Column("confidence", "Confidence", ".0%")


class Zone(NamedTuple):
    """A stretch of Krippendorff's alpha."""

    start: float
    tone: str
    reading: str


# The limits that Krippendorff (2004) proposes.
ZONES = (
    Zone(0, "warn", "low, so items need several annotations each"),
    Zone(0.667, "quiet", "fair, enough for tentative conclusions"),
    Zone(0.8, "good", "high, enough to rely on"),
)
ALPHA = Column("krippendorff_alpha", "Alpha", "z.2f", lines=tuple(zone.start for zone in ZONES[1:]))


def zone_of(alpha: float) -> Zone:
    return next((zone for zone in reversed(ZONES) if alpha >= zone.start), ZONES[0])


def lede(result: Outcome, did: str, made: str, more: str = "") -> str:
    """What the annotators `did`, what the method `made` of it, and what was known."""
    facts, known = result.facts, {"n_gold": "Gold labels", "n_rulings": "Rulings"}
    sentences = [
        f"{plural(facts['n_annotators'], 'annotator')} {did}.",
        f"The “{facts['method']}” method turned them into {made}.",
        more,
        *(
            f"{by} settled {plural(facts[n], result.data.UNIT)}."
            for n, by in known.items()
            if facts[n]
        ),
    ]
    return " ".join(filter(None, sentences))


def alpha_finding(result: Outcome) -> Finding | None:
    if (alpha := result.facts["agreement"]["krippendorff_alpha"]) is None:
        return None
    zone, claim = zone_of(alpha), "is the agreement beyond chance, by Krippendorff's alpha."
    return Finding("agreement", zone.tone, ALPHA.write(alpha), claim, f"That is {zone.reading}.")


def estimates(
    table: pd.DataFrame,
    noun: str,
    columns: Sequence[Column],
    *,
    which: str,
    total: int | None = None,
    plotted: Column | None = None,
    guide: float | None = None,
) -> Markup:
    """A table of items or annotators to search and sort, with one column's intervals drawn.

    Any of these columns are used too: `note` goes under the id, `flag` with its `reason` ends the
    row, and `tone` colours it. A long table is cut short, and `which` says what rows come first.
    `plotted` is by default the first column with an interval, and `guide` a value to mark on it.
    """
    plotted = plotted or next((column for column in columns if column.interval), None)
    axis = None
    if plotted is not None:
        ends = table[list(plotted.ends)][: TABLE.entries].to_numpy(float)
        axis = number_axis([*ends[np.isfinite(ends)], *([] if guide is None else [guide])])
    macros: Any = template("estimates.html").module
    shown = table[: TABLE.entries]
    records = zip(shown.index, shown.to_dict("records"), strict=True)
    rows = (macros.row(name, row, columns, plotted, axis, guide) for name, row in records)
    listing = fill(rows, TABLE, len(table) if total is None else total)
    flags = table["flag"].value_counts().index if "flag" in table else None
    return Markup(macros.table(listing, noun, columns, plotted, axis, flags, which))


def listed_section(id: str, title: str, heading: str, lede: str, block: Markup) -> Section:
    return section(id, title, "sections/listed.html", heading=heading, lede=lede, block=block)


def annotators_section(result: Outcome, lede: str, columns: Sequence[Column] = ()) -> Section:
    """What the flags mean, the reasons for them, and everyone's figures. `lede` explains those."""
    table, answers = ranked(result), Column("n_annotations", "Answers", ",")
    columns = [answers, *(columns or result.columns)]
    which = "those who need attention first, then the busiest"
    return section(
        "annotators",
        "Annotators",
        "sections/trust.html",
        lede=lede,
        legend=(result.auditor.flags, table["flag"].value_counts(), REMARKS, remarks(table).sum()),
        flagged=table[table["urgent"]],
        table=estimates(table, "annotator", columns, which=which),
    )


def agreement_of(result: Outcome) -> Agreement:
    agreement: Agreement = result.measure.agreeing(result.data, None, None).with_intervals(
        result.data
    )
    return agreement


def agreement_section(result: Outcome, note: str = "") -> Section:
    """The coefficients with their intervals, and a gauge if alpha is among them."""
    table, titles = agreement_of(result).coefficients, result.measure.coefficients
    context = {"agreement": table, "titles": titles, "note": note, "ZONES": ZONES, "ALPHA": ALPHA}
    return section("agreement", "Agreement", "sections/agreement.html", **context)


def least_sure_section(
    result: Outcome, table: pd.DataFrame, columns: Sequence[Column], lede: str
) -> Section:
    """`table` has a row per unit."""
    rows, unit = _least_sure(result, table, LEAST_SURE_ROWS), result.data.UNIT
    block = estimates(rows, unit, columns, which="the least sure", total=result.totals.open.count)
    return listed_section("review", "To review", f"Which {unit}s are least sure?", lede, block)


def preview(result: Outcome, table: pd.DataFrame, column: Column) -> pd.DataFrame:
    """The first rows of `least_sure_section`, for `Page.preview`."""
    rows = _least_sure(result, table, PREVIEW_ROWS)
    cells = {
        f"Least sure {result.data.UNIT}s": map(clip, rows.index),
        column.title: map(column.write, rows[column.name]),
        "": (excerpt(note, 90) for note in rows["note"]),
    }
    return pd.DataFrame({title: list(values) for title, values in cells.items()})


def _least_sure(result: Outcome, table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The least sure rows, with a `note` of each unit's text, final answer and votes."""
    units, votes = result.measure.least_sure(np.arange(len(table)))[:count], result.data.by_unit()
    texts = [""] * len(units) if votes.content.text is None else votes.content.text[units]
    counted = (
        ", ".join(f"{own.n_votes:,} for “{own.label}”" for own in tally) or "none"
        for tally in tallies(votes, units, MAX_ANSWERS)
    )
    parts = zip(texts, result.measure.suggestions(units), counted, strict=True)
    notes = [f"{excerpt(t, 120)} Answer: {spell(a)}. Votes: {v}.".strip() for t, a, v in parts]
    return table.iloc[units].assign(note=notes).set_axis(unit_names(result.data, units))
