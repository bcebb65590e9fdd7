"""What the report says about spans."""

from collections.abc import Iterator

import pandas as pd

from annotrust.kinds.regions import page as regions
from annotrust.kinds.spans.passages import disputed_passages
from annotrust.kinds.spans.result import SpanResult
from annotrust.report.shell import Page, Section, section
from annotrust.report.wording import excerpt, quoted


def page(result: SpanResult) -> Page:
    spans, n_overlapping = result.mark_table(), result.facts["n_overlapping"]
    overlapping = f"Of those, {n_overlapping:,} overlap another." if n_overlapping else ""
    return Page(
        lede=regions.lede(result, overlapping),
        findings=regions.findings(result, spans),
        preview=regions.preview(result, spans, lambda span: excerpt(span.text, 60)),
        sections=_sections(result, spans),
        styles=("colours.css", "spans.css"),
    )


def _sections(result: SpanResult, spans: pd.DataFrame) -> Iterator[Section]:
    yield from regions.sections(
        result,
        spans,
        "A boundary error overlaps a final span of its class.",
        spans.groupby("label")["text"].agg(_examples),
    )
    passages = disputed_passages(result.data, result.fit)
    yield section("disputes", "Disputed spans", "sections/disputes.html", passages=passages)


def _examples(texts: pd.Series) -> str:
    return ", ".join(quoted(text) for text in texts.value_counts().index[:3] if text)
