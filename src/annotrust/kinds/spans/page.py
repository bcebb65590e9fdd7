"""What the report says about spans."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural
from annotrust.kinds.spans.passages import disputed_passages
from annotrust.kinds.spans.result import SpanResult
from annotrust.report import blocks, flags
from annotrust.report.shell import Finding, Page, Section, section
from annotrust.report.wording import clip, count, excerpt, percent, quoted

DOUBTFUL = 0.6


def page(result: SpanResult) -> Page:
    data, n_overlapping = result.data, result.facts["n_overlapping"]
    spans = result.span_table().nsmallest(blocks.PREVIEW_ROWS, "confidence")
    preview = {
        "Item": [clip(item) for item in spans["item"]],
        "Least sure spans": [excerpt(text, 60) for text in spans["text"]],
        "Class": [clip(label) for label in spans["label"]],
        "Confidence": [percent(share, DOUBTFUL) for share in spans["confidence"]],
    }
    return Page(
        lede=blocks.lede(
            result,
            f"marked {plural(len(data.marks.item), 'span')} in {plural(data.n_items, 'item')}",
            "final spans",
            f"Of those, {n_overlapping:,} overlap another." if n_overlapping else "",
        ),
        findings=(
            _precision(result),
            flags.flags_finding(result, "Nobody appears to guess, or to skip most spans."),
            _doubtful(result),
            _agreement(result),
        ),
        preview=pd.DataFrame(preview),
        sections=_sections(result),
        styles=("spans.css",),
    )


def _precision(result: SpanResult) -> Finding | None:
    f1 = result.facts["f1"]
    if f1["precision"] is None or result.data.is_known.all() or f1["basis"] == "model":
        return None
    claim = "of the final spans should be exactly right."
    detail = f"They should be {percent(f1['recall'] or 0)} of the true spans."
    return Finding("classes", "plain", percent(f1["precision"]), claim, detail)


def _doubtful(result: SpanResult) -> Finding:
    spans = result.span_table()
    n_doubtful, n_unmarked = np.sum(spans["confidence"] < DOUBTFUL), np.sum(spans["n_votes"] == 0)
    claim = f"of the final spans have a confidence under {percent(DOUBTFUL)}."
    detail = (
        f"Nobody marked {n_unmarked:,} of the final spans in just that way." if n_unmarked else ""
    )
    return Finding("disputes", "warn" if n_doubtful else "good", count(n_doubtful), claim, detail)


def _agreement(result: SpanResult) -> Finding | None:
    exact, overlapping = result.facts["agreement"].values()
    if exact is None:
        return None
    claim = "of one annotator's spans are marked in just the same way by another who read the item."
    detail = f"Counting any overlap of the same class, it is {percent(overlapping)}."
    return Finding("agreement", "plain", percent(exact), claim, detail)


def _sections(result: SpanResult) -> Iterator[Section]:
    yield _classes_section(result)
    note = "Each span is compared with the work of every other annotator who read its item."
    yield blocks.agreement_section(result, note)
    lede = (
        "Precision is the share of someone's spans that are right, and recall the share of the "
        "true spans that they marked. A boundary error overlaps a final span of its class."
    )
    yield blocks.annotators_section(result, lede)
    passages = disputed_passages(result.data, result.fit)
    yield section("disputes", "Disputed spans", "sections/disputes.html", passages=passages)


def _classes_section(result: SpanResult) -> Section:
    spans = result.span_table().groupby("label")
    table = pd.DataFrame({"n_spans": spans.size(), "confidence": spans["confidence"].mean()})
    table = table.join(result.auditor.class_table().groupby("label").median())
    table["note"] = spans["text"].agg(_examples)
    measures = [Column("n_spans", "Spans", ","), blocks.CONFIDENCE]
    return section(
        "classes",
        "Classes",
        "sections/spans.html",
        rows=table.sort_values("n_spans", ascending=False)[:200].to_dict("index"),
        measures=[*measures, *result.auditor.columns[1:]],
    )


def _examples(texts: pd.Series) -> str:
    return ", ".join(quoted(text) for text in texts.value_counts().index[:3] if text)
