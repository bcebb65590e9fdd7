"""How the report words the audit's flags and remarks, for any kind of answer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd

from annotrust.analysis.audit.remarks import needs_attention
from annotrust.analysis.audit.terms import CLEAR, Flag
from annotrust.analysis.outcome import Outcome
from annotrust.core.errors import plural
from annotrust.report.shell import Finding
from annotrust.report.wording import count, listed, percent, person

REMARKS = {
    "below-bar": Flag(
        "warn",
        "Their whole interval is under your minimum.",
        ("is below your minimum", "are below your minimum"),
    ),
    "got-worse": Flag("warn", "Clearly less accurate than they were earlier.", ("got worse",) * 2),
    "improved": Flag("good", "Clearly more accurate than they were earlier.", ("improved",) * 2),
    "too-fast": Flag(
        "warn",
        "Takes under a quarter of the usual time.",
        ("works implausibly fast", "work implausibly fast"),
    ),
}
"""Evidence beside the flags."""
_SHOWN_BY = {
    "below-bar": ("bar", lambda bar: bar == "below"),
    "got-worse": ("change", lambda change: change < 0),
    "improved": ("change", lambda change: change > 0),
    "too-fast": ("too_fast", lambda too_fast: too_fast),
}
"""The audit's column for each remark, and the values that show it."""


def remarks(audit: pd.DataFrame) -> pd.DataFrame:
    """Whether each annotator has each of those `REMARKS` that the input can show."""
    found = {name: shows(audit[key]) for name, (key, shows) in _SHOWN_BY.items() if key in audit}
    return pd.DataFrame(found, audit.index)


def ranked(result: Outcome) -> pd.DataFrame:
    """The annotators in the page's order: who needs attention first, then the busiest."""
    audit, flags = result.audit, result.auditor.flags
    found = remarks(audit)
    names = list(found)
    table = audit.assign(
        code=np.arange(len(audit)),
        tone=audit["flag"].map({name: flag.tone for name, flag in flags.items()}),
        remarks=[[*compress(names, row)] for row in found.to_numpy().tolist()],
        urgent=needs_attention(audit),
    )
    return table.sort_values(["urgent", "n_annotations", "code"], ascending=[False, False, True])


def flags_finding(result: Outcome, all_clear: str) -> Finding:
    """How many annotators need attention, and why."""
    audit, flags = result.audit, result.auditor.flags
    flagged, sentences = audit[needs_attention(audit)], []
    unjudged = int((audit["flag"] == "too-few").sum())
    if len(flagged):
        marks = pd.get_dummies(flagged["flag"]).join(remarks(flagged))
        faults = [(mark, flag) for mark, flag in {**flags, **REMARKS}.items() if mark not in CLEAR]
        # A stable sort, which puts the gravest first.
        faults.sort(key=lambda fault: fault[1].tone != "bad")
        groups = ((flag, flagged[marks[mark]]) for mark, flag in faults if mark in marks)
        conduct = listed([words for flag, rows in groups for words in _conduct(flag, rows)])
        share = percent(flagged["n_annotations"].sum() / audit["n_annotations"].sum())
        sentences.append(f"{conduct}. They gave {share} of all annotations.")
    if unjudged:
        sentences.append(f"There is too little evidence to judge {plural(unjudged, 'annotator')}.")
    tone = "bad" if len(flagged) else "quiet" if unjudged == len(audit) else "good"
    claim = f"of {plural(len(audit), 'annotator')} need{'s' * (len(flagged) == 1)} attention."
    return Finding("annotators", tone, count(len(flagged)), claim, " ".join(sentences) or all_clear)


def _conduct(flag: Flag, rows: pd.DataFrame) -> Iterator[str]:
    names = defaultdict(list)
    for row in rows.itertuples():
        names[flag.conduct(row) if callable(flag.conduct) else flag.conduct].append(row.Index)
    for (one, several), own in names.items():
        yield f"{person(own[0])} {one}" if len(own) == 1 else f"{len(own):,} {several}"
