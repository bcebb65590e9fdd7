"""What the report says about multi-select answers."""

from collections.abc import Iterator

import numpy as np

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural
from annotrust.kinds.multi.result import MultiResult
from annotrust.report import blocks, flags
from annotrust.report.blocks import CONFIDENCE
from annotrust.report.shell import Finding, Page, Section
from annotrust.report.wording import percent


def page(result: MultiResult) -> Page:
    answers, classes = plural(len(result.data), "answer"), plural(result.data.n_classes, "class")
    return Page(
        lede=blocks.lede(
            result, f"gave {answers}, each with any of {classes}", "one set of classes per item"
        ),
        findings=(
            _omissions(result),
            flags.flags_finding(result, "Nobody appears to guess, or to tick far off."),
            blocks.alpha_finding(result),
        ),
        preview=blocks.preview(result, result.item_table(), CONFIDENCE),
        sections=_sections(result),
    )


def _omissions(result: MultiResult) -> Finding | None:
    data, posterior = result.data, result.fit.posterior
    hits, present = (data.counts * posterior).sum(), (data.per_item @ posterior).sum()
    if not (data.is_shared.any() and hits):
        return None
    added = int(np.sum(result.applies & (2 * data.counts <= data.per_item[:, None])))
    detail = (
        f"Of the ticks, {percent(hits / data.counts.sum())} are right. A majority vote would leave "
        f"out {added:,} of the {plural(int(result.applies.sum()), 'final label')}."
    )
    claim = "of the classes that apply get an annotator's tick."
    return Finding("classes", "plain", percent(hits / present), claim, detail)


def _sections(result: MultiResult) -> Iterator[Section]:
    columns = [
        Column("n_items", "Items", ",.0f"),
        Column("hit_rate", "Found", ".0%"),
        result.auditor.columns[2],
        blocks.ALPHA,
    ]
    classes = result.class_table().sort_values("n_items", ascending=False, kind="stable")
    yield blocks.listed_section(
        "classes",
        "Classes",
        "Which classes get missed?",
        "Found is how often an annotator ticks the class when it applies. Alpha is the agreement "
        "on it beyond chance. A class that is low on both needs a clearer guideline.",
        blocks.estimates(classes, "class", columns, which="the commonest"),
    )
    note = "Pairwise F1 is the share of ticks that another answer to the same item has too."
    yield blocks.agreement_section(result, note)
    yield blocks.annotators_section(
        result,
        "Finds is the share of the classes that apply which someone ticks, and false alarms the "
        "share of those that do not. F1 weighs what they find against the ticks that are right.",
    )
    lede = "Confidence is the chance that the whole set of classes is right."
    yield blocks.least_sure_section(result, result.item_table(), [CONFIDENCE], lede)
