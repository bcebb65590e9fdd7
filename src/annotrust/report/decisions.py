"""The words for decisions with model judges, which the terminal and the report share."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from annotrust.analysis.accepting import accept
from annotrust.analysis.alt_test import alt_test
from annotrust.analysis.contrast import contrast
from annotrust.analysis.groups import SYSTEM, item_columns
from annotrust.analysis.means import ENOUGH_IN_GROUP, MIN_IN_GROUP, means
from annotrust.analysis.measure import number_format
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.panel import Panel
from annotrust.analysis.verdict import FIRST_SAMPLE, review_command
from annotrust.core.errors import AnnotrustError, plural
from annotrust.core.rounding import rounded
from annotrust.methods.frames.base import BaseMethod
from annotrust.report.shell import Section, section
from annotrust.report.wording import clip, listed

TARGETS = (0.8, 0.9, 0.95, 0.99)
MAX_SYSTEMS, MAX_JUDGES = 40, 50
SIZES = (1, 3)
"""The sizes of panel that the report tries. Each takes five fits."""


class Told(NamedTuple):
    finding: str
    cells: pd.DataFrame
    """The table as text, without an index."""
    next_step: str = ""


def acceptance(result: Outcome, accepted: pd.Series) -> Told:
    data, figure, facts = result.data, result.measure.figure, accepted.attrs
    n_known, n_left = int(data.is_known.sum()), int((~accepted).sum())
    n_taken, write = int(accepted.sum()) - n_known, partial(figure.write, target=facts["target"])
    known = f"{plural(n_known, data.UNIT)} with a known answer"
    found = f"Accept the {known}. The sample cannot show that any others meet the target of "
    found += f"{write(facts['target'])}."
    if n_taken:
        found = (
            f"Accept {plural(n_taken, data.UNIT)} unchecked, beside the {known}. Their "
            f"{figure.key.replace('f1', 'F1')} is about {write(facts['estimate'])}, and with 90% "
            f"confidence at {'most' if figure.is_error else 'least'} {write(facts['target'])}."
        )
    elif not n_left:
        found = f"Accept all {known}."
    step = f"That leaves {n_left:,} for a person ({review_command(doubtful=n_left)})."
    return Told(found, pd.DataFrame(), step * bool(n_left))


def group_means(result: Outcome, table: pd.DataFrame) -> Told:
    write, unit = f"{{:{number_format(table.attrs['is_share'])}}}".format, result.data.UNIT
    cells = {
        str(table.index.name): table.index.map(clip),
        "mean": table["mean"].map(write),
        "90% interval": _intervals(table, write),
        f"{unit}s": table["n_items"].map("{:,}".format),
        "sampled": table["n_sampled"].map("{:,}".format),
    }
    return Told(f"The {table.attrs['quantity']}, on these {unit}s:", _cells(cells))


def differences(result: Outcome, table: pd.DataFrame) -> Told:
    """Each row is turned so that the group that is ahead comes first."""
    facts, is_behind = table.attrs, table["difference"] < 0
    turned = {"first": table["second"], "second": table["first"], "low": -table["high"]}
    turned |= {"high": -table["low"], "difference": -table["difference"]}
    table = table.assign(**{name: table[name].mask(is_behind, own) for name, own in turned.items()})
    table = table.sort_values("low", ascending=False, kind="stable")
    is_clear, (write, unit) = table["low"] > 0, _lead_writer(facts["is_share"])
    cells = {
        "higher": table["first"].map(clip),
        "lower": table["second"].map(clip),
        f"lead{f' in{unit}' * bool(unit)}": table["difference"].map(write),
        "90% interval": _intervals(table, write),
        "decided": [_what_decides(row) for row in table.itertuples()],
    }
    top, quantity = table.iloc[0], facts["quantity"]
    first, second = clip(top["first"]), clip(top["second"])
    found = f"It is still open whether {first} or {second} has the higher {quantity}."
    if len(table) > 1:
        found = f"{is_clear.sum():,} of {len(table):,} differences in the {quantity} are clear. "
        found += "Each interval stands alone, so one in ten misses."
    elif top["low"] > 0:
        by = f"by {write(top['difference']).lstrip('+')}{unit}"
        found = f"{first} has a higher {quantity} than {second}, {by}"
        if facts["is_merit"]:
            found = f"{first} is better than {second}, {by} in the {quantity}"
        found += f" ({write(top['low'])} to {write(top['high'])})."
    return Told(found, _cells(cells), _to_decide(table, facts["by"], result.data.has_two_sides))


def subsets(result: Outcome, table: pd.DataFrame) -> Told:
    figure, facts = result.measure.figure, table.attrs
    write, lead, count = figure.write, facts["lead"], result.data.n_annotators
    cost = ["" if np.isnan(own) else f"{own:.4g}" for own in table["cost"]]
    kept = (listed(list(map(clip, own))) for own in table["annotators"])
    cells = {
        "size": table.index.map(str),
        figure.key: table["estimate"].map(write),
        "90% interval": _intervals(table, write),
        **({"cost": cost} if table["cost"].notna().any() else {}),
        "keep": [
            "everyone" if n == count > 1 else own for n, own in zip(table.index, kept, strict=True)
        ],
    }
    found = (
        f"The panel is worth about {facts['voices']:.1f} annotators whose errors are independent."
    )
    if count > 1 and np.isfinite(lead["estimate"]):
        verdict = {"yes": "beats", "no": "does not beat"}.get(facts["beats_best"], "may not beat")
        signed, unit = _lead_writer(figure.is_share)
        low, middle, high = (signed(lead[end]) for end in ("low", "estimate", "high"))
        found += f" It {verdict} its best member: its lead is {middle}{unit} ({low} to {high})."
    return Told(found, _cells(cells))


def replacements(table: pd.DataFrame) -> Told:
    write, passed = "{:.0%}".format, list(map(clip, table.index[table["passed"]]))
    cells = {
        "model": table.index.map(clip),
        "winning rate": table["winning_rate"].map(write, na_action="ignore").fillna(""),
        "advantage": table["advantage"].map(write, na_action="ignore").fillna(""),
        "people": table["n_people"].map(str),
        "passed": np.where(
            table["n_people"] == 0, "untested", np.where(table["passed"], "yes", "no")
        ),
    }
    who = f"{listed(passed)} may" if passed else "No model was shown fit to"
    margin = f"with a margin of {table.attrs['epsilon']:g}"
    return Told(f"{who} replace the people, {margin}.", _cells(cells))


def sections(result: Outcome, method: BaseMethod) -> Iterator[Section]:
    """The sections that the result has something for. `method` aggregates subsets of the panel."""
    has_models, has_target = result.data.who.is_machine.any(), result.thresholds.target is not None
    parts: list[tuple[str, str, str, Callable[[], list[Told]]]] = []
    if _has_systems(result):
        parts += [("systems", "Systems", "How do the systems compare?", partial(_systems, result))]
    if has_models or (has_target and result.quality.basis == "sample"):
        parts += [("accept", "Accept", "What can be used unchecked?", partial(_accepted, result))]
    if has_models and 1 < result.data.n_annotators <= MAX_JUDGES:
        tell = partial(_subsets, result, method)
        parts += [("panel", "Panel", "Which judges are worth keeping?", tell)]
    for id, title, heading, tell_all in parts:
        try:
            told = tell_all()
        except AnnotrustError as error:
            told = [Told(str(error), pd.DataFrame())]
        if told:
            yield section(id, title, "sections/decision.html", heading=heading, parts=told)
    with suppress(AnnotrustError):
        told, heading = [replacements(alt_test(result))], "Can a model replace the people?"
        yield section("alt-test", "Alt-test", "sections/decision.html", heading=heading, parts=told)


def _has_systems(result: Outcome) -> bool:
    data = result.data
    if data.unit_prompt is not None:
        return data.n_items <= MAX_SYSTEMS and data.n_units > data.n_items**2
    systems = item_columns(data).get(SYSTEM) if not data.has_two_sides else None
    return systems is not None and 1 < pd.Series(systems).nunique() <= MAX_SYSTEMS


def _systems(result: Outcome) -> list[Told]:
    table = means(result, by=SYSTEM)
    each = group_means(result, table.sort_values("mean", ascending=False))
    caution = " ".join(table.attrs["warnings"])
    return [differences(result, contrast(result)), each._replace(next_step=caution)]


def _accepted(result: Outcome) -> list[Told]:
    own, figure = result.thresholds.target, result.measure.figure
    usual = [round(figure.value(1 - right), 9) for right in TARGETS if figure.is_share]
    targets = sorted({*usual, *([] if own is None else [own])})
    found = {target: accept(result, target=target) for target in targets}
    if not found:
        return []
    cells = {
        "target": [figure.write(target, target) for target in targets],
        "accepted": [f"{accepted.sum():,}" for accepted in found.values()],
        "left for a person": [f"{(~accepted).sum():,}" for accepted in found.values()],
    }
    finding = acceptance(result, found[usual[1] if own is None else own]).finding
    return [Told(finding, _cells(cells), "The command accept lists them.")]


def _subsets(result: Outcome, method: BaseMethod) -> list[Told]:
    table = Panel(result, method).table(SIZES)
    notes = [*table.attrs["warnings"], "The command panel tries more sizes, and keeps to a budget."]
    return [subsets(result, table)._replace(next_step=" ".join(notes))]


def _what_decides(row: Any) -> str:
    if row.low > 0:
        return "yes" if row.basis == "sample" else "by the model alone"
    if row.basis == "model":
        return "needs a sample"
    if pd.isna(row.to_sample):
        return "needs more prompts"
    if row.to_sample + row.n_sampled == row.n_items:
        return f"may need all {row.to_sample:,} other rulings, or more prompts"
    return f"needs {plural(row.to_sample, 'more ruling')}"


def _to_decide(table: pd.DataFrame, by: str, is_pair: bool) -> str:
    """The least that would decide some question, where each group gets an equal part of it."""
    rows = table[table["to_sample"].fillna(0) > 0]
    if rows.empty:
        return ""
    n_groups = len(table) if is_pair else len({*table["first"], *table["second"]})
    # Where it may take everything, a sample twice as large shows more of what it would take.
    more = rows["to_sample"]
    more = more.mask(
        more + rows["n_sampled"] == rows["n_items"], more.clip(upper=rows["n_sampled"])
    )
    count = max(int(more.min() * n_groups / (1 if is_pair else 2)), MIN_IN_GROUP * n_groups)
    if (rows["basis"] == "model").any():
        count = max(FIRST_SAMPLE, ENOUGH_IN_GROUP * n_groups)
    command = f"{review_command(sample=count)} --stratify {shlex.quote(by)}"
    return f"Next, rule on a further sample ({command})."


def _lead_writer(is_share: bool) -> tuple[Callable[[float], str], str]:
    """A function that writes a lead, and the words for its unit."""
    if is_share:
        return lambda lead: rounded(100 * lead, "+z.1f", over=[0]), " points"
    return "{:+z.3g}".format, ""


def _intervals(table: pd.DataFrame, write: Callable[[float], str]) -> pd.Series:
    return table["low"].map(write) + " to " + table["high"].map(write)


def _cells(columns: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame({name: np.asarray(cells, object) for name, cells in columns.items()})
