"""Tables that count each class's votes, and so name no annotators."""

from typing import Any

import numpy as np

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.plain import families
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.rows import item_column

MOST_COLUMNS = 120


def check_counts(profile: Profile, names: list[Any]) -> None:
    """Stop at a table of counts, whose numbers would pass for labels."""
    if found := _count_columns(profile, names):
        raise AmbiguousInput(
            f"{preview(found, 8)} look like counts of votes, or shares of them, for each class. "
            "They do not say who voted, so no annotator can be weighed or audited.",
            [{"format": "counts", "label": tuple(found)}],
            "Export the annotations themselves if you can.",
        )


def counts_reading(profile: Profile) -> Reading:
    label = profile.chosen("label", profile.options.label) or _count_columns(profile, profile.names)
    if not label:
        raise AmbiguousInput("found no counts of votes.", advice="Name each with --label-column.")
    return Reading("counts", label, item_column(profile, label), named=False)


def _count_columns(profile: Profile, names: list[Any]) -> list[Any]:
    """Neighbouring columns whose sum is always the same, or is another column, or nearly so."""
    names = [name for name in names if profile[name].is_numeric]
    if profile.n_rows < ENOUGH or not 1 < len(names) <= MOST_COLUMNS:
        return []
    totals = [name for name in profile.names if profile[name].is_numeric]
    numbers = {name: _numbers(profile, name) for name in totals}
    names = [c for c in names if numbers[c].min() >= 0 and not columns.mentions(c, "annotator")]
    names = [name for name in names if numbers[name].any() and np.ptp(numbers[name])]
    if len(names) < 2 or len(families.with_same_slots(families.numbered(names))) > 1:
        return []
    sums = np.cumsum([np.zeros(len(numbers[names[0]])), *(numbers[c] for c in names)], axis=0)
    runs = [
        (a, a + size) for size in range(len(names), 1, -1) for a in range(len(names) - size + 1)
    ]
    runs = [(a, b) for a, b in runs if a < 4 and b > len(names) - 4] if len(names) > 20 else runs
    nearly = []
    for start, stop in runs:
        run, total = names[start:stop], sums[stop] - sums[start]
        spread = total.var() / sum(numbers[name].var() for name in run)
        # The annotators' own labels may be added up too, but those rise and fall together.
        summed = spread < 1 and any(np.allclose(total, numbers[c]) for c in totals if c not in run)
        if (spread < 1e-3 and _is_full(profile, run)) or (summed and total.max() > len(run)):
            return run
        if spread < 0.3 and len(total) >= 4 * ENOUGH and _is_full(profile, run):
            nearly.append((spread, run))
    return min(nearly, key=lambda found: found[0])[1] if nearly else []


def trade_off(profile: Profile, names: list[Any]) -> bool:
    """Whether these numbers rise at each other's cost, as counts do and ratings do not."""
    if not all(profile[name].is_numeric for name in names):
        return False
    numbers = np.array([_numbers(profile, name) for name in names])
    is_full = _is_full(profile, names) and (numbers == 0).mean() > 0.2
    return bool(is_full and numbers.sum(axis=0).var() < 0.6 * numbers.var(axis=1).sum())


def _is_full(profile: Profile, run: list[Any]) -> bool:
    """Whether these are no annotators who take turns, and whose gaps only look like zeros."""
    has_gaps = (profile.matrix(run) < 0).any()
    is_counted = bool(families.numbered(run))
    return not has_gaps or not (is_counted or any("0" in profile[name].values for name in run))


def _numbers(profile: Profile, name: Any) -> Any:
    codes = profile[name].codes[:2000]
    values = {profile.codes.get(key): float(key.replace(",", ".")) for key in profile[name].values}
    return np.array([values.get(code, 0.0) for code in codes.tolist()])
