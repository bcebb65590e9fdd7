"""What the report says about marks of any shape."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural, plural_of
from annotrust.kinds.regions.result import RegionResult
from annotrust.report import blocks, flags
from annotrust.report.shell import Finding, Section, section
from annotrust.report.wording import clip, count, percent

AnyResult = RegionResult[Any, Any, Any]

DOUBTFUL = 0.6
N_COLOURS = 6
"""The number of colours in `colours.css`."""


def lede(result: AnyResult, more: str = "") -> str:
    data = result.data
    did = f"marked {plural(len(data.marks.item), data.NOUN)} in {plural(data.n_items, 'item')}"
    return blocks.lede(result, did, f"final {plural_of(data.NOUN)}", more)


def preview(result: AnyResult, marks: pd.DataFrame, spell: Callable[[Any], str]) -> pd.DataFrame:
    """`spell` says what a row of `marks` is."""
    least = marks.nsmallest(blocks.PREVIEW_ROWS, "confidence")
    columns = {
        "Item": [clip(item) for item in least["item"]],
        f"Least sure {plural_of(result.data.NOUN)}": list(map(spell, least.itertuples())),
        "Class": [clip(label) for label in least["label"]],
        "Confidence": [percent(share, DOUBTFUL) for share in least["confidence"]],
    }
    return pd.DataFrame(columns)


def findings(result: AnyResult, marks: pd.DataFrame) -> list[Finding | None]:
    """`marks` is the result's table of them."""
    nouns = plural_of(result.data.NOUN)
    all_clear = f"Nobody appears to guess, or to skip most {nouns}."
    return [
        _precision(result, nouns),
        flags.flags_finding(result, all_clear),
        _doubtful(marks, nouns),
        _agreement(result, nouns),
    ]


def sections(
    result: AnyResult, marks: pd.DataFrame, more: str, notes: Any = ""
) -> Iterator[Section]:
    """All but that of the disputes. `more` explains a column, and `notes` are by class."""
    noun, by_class = result.data.NOUN, marks.groupby("label")
    table = pd.DataFrame({"n_marks": by_class.size(), "confidence": by_class["confidence"].mean()})
    table = table.join(result.auditor.class_table().groupby("label").median()).assign(note=notes)
    measures = [Column("n_marks", plural_of(noun).capitalize(), ","), blocks.CONFIDENCE]
    yield section(
        "classes",
        "Classes",
        "sections/marks.html",
        nouns=plural_of(noun),
        rows=table.sort_values("n_marks", ascending=False)[:200].to_dict("index"),
        measures=[*measures, *(own for own in result.auditor.columns[1:] if own.name in table)],
    )
    yield blocks.agreement_section(result, f"Each {noun} is compared with the other annotators'.")
    yield blocks.annotators_section(
        result,
        f"Precision is the share of someone's {plural_of(noun)} that are right, and recall the "
        f"share of the true ones that they marked. {more}",
    )


def _precision(result: AnyResult, nouns: str) -> Finding | None:
    f1 = result.facts["f1"]
    if f1["precision"] is None or result.data.is_known.all():
        return None
    claim = f"of the final {nouns} should be right."
    detail = f"They should be {percent(f1['recall'] or 0)} of the true {nouns}."
    return Finding("classes", "plain", percent(f1["precision"]), claim, detail)


def _doubtful(marks: pd.DataFrame, nouns: str) -> Finding:
    n_doubtful, n_unmarked = np.sum(marks["confidence"] < DOUBTFUL), np.sum(marks["n_votes"] == 0)
    claim = f"of the final {nouns} have a confidence under {percent(DOUBTFUL)}."
    detail = f"Nobody marked {n_unmarked:,} of the final {nouns} in just that way." * bool(
        n_unmarked
    )
    return Finding("disputes", "warn" if n_doubtful else "good", count(n_doubtful), claim, detail)


def _agreement(result: AnyResult, nouns: str) -> Finding | None:
    matching, overlapping = result.facts["agreement"].values()
    if matching is None:
        return None
    claim = f"of one annotator's {nouns} are matched by another who saw the item."
    detail = f"Counting looser overlaps of the same class, it is {percent(overlapping)}."
    return Finding("agreement", "plain", percent(matching), claim, detail)
