"""How the report words the audit's flags and remarks, for any kind of answer."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.audit import needs_attention
from annotrust.core.errors import plural
from annotrust.report.shell import Finding
from annotrust.report.wording import count, listed, percent, person

CLEAR = ("ok", "too-few")
"""The flags that accuse nobody."""


class Flag(NamedTuple):
    tone: str
    meaning: str
    conduct: tuple[str, str] = ("", "")
    """What one annotator with this flag does, and what several do."""


FLAGS = {
    "ok": Flag("plain", "Better than guessing, and not biased or copying."),
    "too-few": Flag("quiet", "Too little evidence to judge, which is no fault."),
    "biased": Flag(
        "warn",
        "Gives one class too often. May need retraining.",
        ("favours one class", "favour one class"),
    ),
    "copier": Flag(
        "warn",
        "Shares another's answers, mistakes included.",
        ("shares answers with another", "share their answers"),
    ),
    "spammer": Flag(
        "bad",
        "Little better than guessing.",
        ("does little better than guessing", "do little better than guessing"),
    ),
    "adversarial": Flag(
        "bad",
        "Worse than guessing. May have swapped classes.",
        ("is systematically wrong", "are systematically wrong"),
    ),
}
"""Those of `choice`. Another kind keeps the ones that suit it, in its own words."""


REMARKS = {
    "below-bar": Flag(
        "warn",
        "Their whole interval is under your minimum accuracy.",
        ("is below your minimum accuracy", "are below your minimum accuracy"),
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


def ranked(audit: pd.DataFrame, flags: Mapping[str, Flag] = FLAGS) -> pd.DataFrame:
    """The annotators in the page's order: who needs attention first, then the busiest."""
    found = remarks(audit)
    names = list(found)
    table = audit.assign(
        code=np.arange(len(audit)),
        tone=audit["flag"].map({name: flag.tone for name, flag in flags.items()}),
        remarks=[[*compress(names, row)] for row in found.to_numpy().tolist()],
        urgent=needs_attention(audit),
    )
    return table.sort_values(["urgent", "n_annotations", "code"], ascending=[False, False, True])


def flags_finding(audit: pd.DataFrame, flags: Mapping[str, Flag], all_clear: str) -> Finding:
    """How many annotators need attention, and why."""
    flagged, sentences = audit[needs_attention(audit)], []
    unjudged = int((audit["flag"] == "too-few").sum())
    if len(flagged):
        marks = pd.get_dummies(flagged["flag"]).join(remarks(flagged))
        faults = [(mark, flag) for mark, flag in {**flags, **REMARKS}.items() if mark not in CLEAR]
        # A stable sort, which puts the gravest first.
        faults.sort(key=lambda fault: fault[1].tone != "bad")
        groups = ((flag, flagged.index[marks[mark]]) for mark, flag in faults if mark in marks)
        conduct = listed([_conduct(flag, names) for flag, names in groups if len(names)])
        share = percent(flagged["n_annotations"].sum() / audit["n_annotations"].sum())
        sentences.append(f"{conduct}. They gave {share} of all annotations.")
    if unjudged:
        sentences.append(f"There is too little evidence to judge {plural(unjudged, 'annotator')}.")
    tone = "bad" if len(flagged) else "quiet" if unjudged == len(audit) else "good"
    claim = f"of {plural(len(audit), 'annotator')} need{'s' * (len(flagged) == 1)} attention."
    return Finding("annotators", tone, count(len(flagged)), claim, " ".join(sentences) or all_clear)


def _conduct(flag: Flag, names: pd.Index) -> str:
    one, several = flag.conduct
    return f"{person(names[0])} {one}" if len(names) == 1 else f"{len(names):,} {several}"
