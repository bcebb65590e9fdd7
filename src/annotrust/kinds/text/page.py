"""What the report says about free text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural
from annotrust.kinds.text.differences import differences
from annotrust.kinds.text.result import TextResult
from annotrust.report import blocks, flags
from annotrust.report.listing import Limit, fill
from annotrust.report.shell import Finding, Page, Section, section
from annotrust.report.templating import template
from annotrust.report.wording import count, percent

ERROR = Column("expected_error", "Expected error", ".0%")
SHOWN = Limit(100, 1_500_000)


def page(result: TextResult) -> Page:
    return Page(
        lede=blocks.lede(
            result, f"wrote {plural(len(result.data), 'answer')}", "one text per item"
        ),
        findings=(
            _merging(result),
            flags.flags_finding(result, "Nobody appears to write at random."),
            _agreement(result),
        ),
        preview=blocks.preview(result, result.item_table(), ERROR),
        sections=_sections(result),
        styles=("differences.css",),
    )


def _merging(result: TextResult) -> Finding:
    claim, detail = "of the final texts have words that no one answer has in just that way.", ""
    if result.facts["n_merged"]:
        detail = "Each of their words was voted on by itself."
    elif result.facts["details"].get("merged") is False:
        detail = "The answers are taken for paraphrases, so each item got somebody's own."
    return Finding("review", "plain", count(result.facts["n_merged"]), claim, detail)


def _agreement(result: TextResult) -> Finding | None:
    if (words := (values := result.facts["agreement"])["word_agreement"]) is None:
        return None
    claim = "of the words are the same in two answers to one item."
    detail = f"All of them are {percent(values['raw_agreement'])} of the time."
    return Finding("agreement", "plain", percent(words), claim, detail)


def _sections(result: TextResult) -> Iterator[Section]:
    data, fit = result.data, result.fit
    items = result.measure.least_sure(np.flatnonzero(data.per_item))
    macros: Any = template("differences.html").module
    entries = (
        macros.entry(data.items[item], fit.error[item], own)
        for item, own in zip(
            items, differences(result.measure, items[: SHOWN.entries]), strict=False
        )
    )
    yield section(
        "review", "To review", "sections/texts.html", listing=fill(entries, SHOWN, len(items))
    )
    lede = (
        "Word accuracy is one less the expected word error rate. The other figures count edits per "
        "word of the final texts."
    )
    yield blocks.annotators_section(result, lede)
    note = "Case and punctuation do not count. Good paraphrases differ in many words, too."
    yield blocks.agreement_section(result, note)
