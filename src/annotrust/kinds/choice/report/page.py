"""The report on one class per item."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Ints
from annotrust.core.errors import plural
from annotrust.kinds.choice.confused_classes import confused_classes, counted_answers
from annotrust.kinds.choice.report import annotators, confidence, findings, items, points
from annotrust.kinds.choice.report.calibration import calibrate
from annotrust.kinds.choice.report.search import search_index
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.topics import Topics, find_topics
from annotrust.report import blocks, flags
from annotrust.report.listing import Limit, Listing, fill
from annotrust.report.shell import Page, Section, section
from annotrust.report.templating import template
from annotrust.report.wording import clip, excerpt

# The sizes, in bytes, keep the page under 5 MB however long its texts and ids are.
CARDS = Limit(200, 900_000)
REVIEW = Limit(200, 700_000)
CHANGES = Limit(100, 350_000)
PAIRS = Limit(5, 250_000)
SEARCH = Limit(50_000, 4_400_000)
"""The search gets what the other lists leave of this size."""
MAX_DOTS = 2_000


def page(result: ChoiceResult) -> Page:
    topics, check = find_topics(result), calibrate(result, result.data.sampled)
    confused = confused_classes(result, top=PAIRS.entries)
    can_compare = result.measure.can_compare
    shared = {
        "result": result,
        "summary": result.facts,
        "can_compare": can_compare,
        "counts_errors": result.facts["probabilistic"] and can_compare,
        "check": check,
        "topics": topics,
        "confused": confused,
    }
    least = items.describe(
        result, result.measure.confidence.argsort(kind="stable")[: blocks.PREVIEW_ROWS]
    )
    preview = [(clip(i.id), i.label, i.standing, excerpt(" | ".join(i.texts), 90)) for i in least]
    charts: Any = template("charts.html").module
    bands = charts.bands(confidence.bands(result), confidence.SURE, confidence.DOUBTFUL)
    data, n_bare = result.data, result.facts["n_unannotated"]
    return Page(
        lede=blocks.lede(
            result,
            f"gave {plural(len(data), 'annotation')} in {plural(data.n_classes, 'class')}",
            "one label per item",
            f"Nobody annotated {plural(n_bare, 'item')}." if n_bare else "",
        ),
        findings=findings.findings(result, check, topics, confused),
        preview=pd.DataFrame(preview, columns=["Least sure items", "Label", "Confidence", ""]),
        sections=_sections(result, shared),
        chart=bands if can_compare else None,
        scripts=("search.js",),
    )


def _sections(result: ChoiceResult, shared: dict[str, Any]) -> Iterator[Section]:
    parts = {
        **_about_classes(result, shared),
        **_about_annotators(result, shared["topics"]),
        **_about_items(result),
    }
    used = sum(part.size for part in parts.values() if isinstance(part, Listing))
    parts["search"] = search_index(result, SEARCH._replace(size=SEARCH.size - used))

    def own(name: str, title: str) -> Section:
        return section(name, title, f"sections/{name}.html", **shared, **parts, entries=_entries())

    yield own("classes", "Classes")
    yield blocks.agreement_section(result)
    if parts["pairs"].total:
        yield own("guidelines", "Guidelines")
    yield own("confidence", "Confidence")
    yield own("annotators", "Annotators")
    if shared["topics"]:
        yield own("topics", "Topics")
    yield own("review", "To review")
    yield own("changes", "Changes")
    yield own("search", "Search")._replace(needs_script=True)
    if shared["check"]:
        yield own("gold", "Sample")


def _about_classes(result: ChoiceResult, opening: dict[str, Any]) -> dict[str, Any]:
    confused, locate = opening["confused"], result.data.items.get_indexer
    pairs = (
        _entries().pair(pair, items.describe(result, locate(pair.examples)))
        for pair in confused.itertuples()
    )
    return {
        "classes": items.class_table(result),
        "pairs": fill(pairs, PAIRS, len(confused)),
        "n_uncounted": int(np.sum(~counted_answers(result))),
    }


def _about_annotators(result: ChoiceResult, topics: Topics | None) -> dict[str, Any]:
    ranked, entries = flags.ranked(result), _entries()
    details = annotators.cards(result, ranked[: CARDS.entries], topics)
    cards = fill((entries.card(card, result.data.classes) for card in details), CARDS, len(ranked))
    lines = result.columns[0].lines
    carded = set(ranked["code"][: cards.shown])
    rows = (entries.row(row, row.code in carded, lines) for row in ranked.itertuples())
    return {
        "crowd": ranked[:: 1 + len(ranked) // MAX_DOTS].dropna(subset="accuracy"),
        "flags": ranked["flag"].value_counts(),
        "remarks": flags.remarks(result.audit).sum(),
        "table": fill(rows, blocks.TABLE, len(ranked)),
        "cards": cards,
        "carded": carded,
        "has_matrices": annotators.has_matrices(result),
        "topic_name": annotators.topic_name,
        "FLAGS": result.auditor.flags,
        "REMARKS": flags.REMARKS,
    }


def _about_items(result: ChoiceResult) -> dict[str, Any]:
    doubtful, changed = confidence.doubtful_items(result), items.changed_items(result)
    final, voted = result.measure.winners[0][changed], result.measure.majority[0][changed]
    review = _explained(result, doubtful[: REVIEW.entries])
    changes = _explained(result, changed[: CHANGES.entries], voted[: CHANGES.entries])
    return {
        "bands": confidence.bands(result),
        "histogram": confidence.histogram(result),
        "curve": confidence.review_curve(result),
        "doubtful_errors": float((1 - result.measure.confidence[doubtful]).sum()),
        "review": fill(review, REVIEW, len(doubtful)),
        "changes": fill(changes, CHANGES, len(changed)),
        "moves": annotators.mix_ups(result.data.classes, final, voted),
        "DOUBTFUL": confidence.DOUBTFUL,
        "SURE": confidence.SURE,
        "POINTS": points.POINTS,
    }


def _explained(result: ChoiceResult, codes: Ints, rivals: Ints | None = None) -> Iterator[str]:
    described = items.describe(result, codes), points.sides(result, codes, rivals)
    return map(partial(_entries().item, lines=confidence.LINES), *described)


def _entries() -> Any:
    """The macros that write one entry of a list."""
    return template("entries.html").module
