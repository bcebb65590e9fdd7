"""What is said of a reading: the role of each column, and warnings about those left out."""

from collections import defaultdict
from typing import Any

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.profile import Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.tables.table import Table

MOST_DESCRIBED = 30
_NAMED = {"item", "annotator", "label", "question"}
_WHY = {
    **dict.fromkeys(("item", "annotator", "question"), "it tells the answers apart"),
    "label": "nothing else holds answers",
    "annotators": "they share their labels",
    "items": "they share their labels, which agree down each column",
    "counts": "they add up to the number of votes",
    "time": "it holds times",
}
_LABEL_ROLES = {"wide": "annotators", "transposed": "items", "counts": "counts"}


def unused_warnings(table: Table, used: list[Any], options: ReadOptions) -> list[str]:
    unused = [c for c in table.columns if c not in used and not columns.is_unnamed(c)]
    unused = table.filled(
        c for c in unused if not (options.text is False and columns.has_role(c, "text"))
    )
    if not unused:
        return []
    advice = ""
    if columns.candidates(unused, "gold"):
        advice = " To use its gold column, pass the file as gold (--gold) too."
    return [f"Did not use {preview(unused, 8)} in {table.name}.{advice}"]


def reading_warnings(profile: Profile, reading: Reading, others: list[Any]) -> list[str]:
    table, options = profile.table, profile.options
    warnings = unused_warnings(table, [c for c in table.columns if c not in others], options)
    prose = [c for c in others if profile[c].is_wordy and profile[c].filled > profile.n_rows / 2]
    if warnings and prose and not profile.texts and options.text is None and options.guess_text:
        warnings[0] += f" If the items' text is in {preview(prose, 4)}, name it with --text."
    if reading.format == "wide" and (idle := [c for c in reading.label if not table.filled([c])]):
        warnings.append(f"Left out {preview(idle)} in {table.name}, whose column is empty.")
    asked = options.question
    if asked is not None and not (reading.question or columns.matching(reading.label, asked)):
        warnings.append(f"{table.name} names no question {asked!r}; read its only labels instead.")
    if reading.format == "long" and reading.named and not (reading.annotator or profile.own_file):
        warnings.append(f"{table.name} names no annotator, so all of it is taken for one's work.")
    if not reading.named:
        warnings.append(
            f"{table.name} does not say who gave each label. The votes are numbered within each "
            "item, and since those numbers are not people, they get no audit."
        )
    return warnings


def describe_columns(profile: Profile) -> str:
    """A line for each of the first columns, with a few of its values."""
    head = profile.table.frame.iloc[:200, :MOST_DESCRIBED].astype(object)
    cells = {
        name: dict.fromkeys(filter(None, map(str, own.dropna()))) for name, own in head.items()
    }
    lines = [
        f"\n  {preview([name])}: {preview([*own][:3]) or 'empty'}" for name, own in cells.items()
    ]
    more = len(profile.table.columns) - len(lines)
    return f" Its columns are:{''.join(lines)}" + f"\n  and {more:,} more" * (more > 0)


def column_roles(
    profile: Profile, reading: Reading, others: dict[str, list[Any]], fields: list[str]
) -> list[dict[str, Any]]:
    """Every column, grouped by its role and the reason for it. `others` are more, by role."""
    flags = (columns.listed(value) for value in vars(profile.options).values())
    named = {
        columns.simplify(name) for names in flags for name in names if isinstance(name, str | int)
    }
    parts = {
        "item": reading.item,
        "annotator": reading.annotator,
        _LABEL_ROLES.get(reading.format, "label"): reading.label,
        "question": columns.listed(reading.question_column),
        "verdict": reading.decisions,
        **{role: [name] for role, name in reading.parts.items() if role != "label"},
        **others,
        "item field": [name for name in profile.names if str(name) in fields],
        "unused": profile.table.columns,
    }
    groups, seen = defaultdict(list), set()
    for role, names in parts.items():
        for name in (name for name in names if name not in seen):
            seen.add(name)
            if columns.simplify(name) in named:
                why = "as you named it"
            elif role in ("item field", "unused"):
                why = f"it holds {profile[name].kind}"
            else:
                is_usual = role not in _WHY or columns.mentions(name, *{role} & _NAMED)
                why = "by its name" if is_usual else _WHY[role]
            groups[role, reading.decisions.get(name, why)].append(str(name))
    return [{"role": role, "names": names, "why": why} for (role, why), names in groups.items()]
