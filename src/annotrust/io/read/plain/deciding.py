"""Which way a plain table lies: as the caller says, or as its structure and then its names show."""

from typing import Any

from annotrust.core.errors import preview
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key
from annotrust.io.read.plain import families, long
from annotrust.io.read.plain.counts import counts_layout
from annotrust.io.read.plain.keys import guesses
from annotrust.io.read.plain.layout import AmbiguousLayout, Flags, Layout
from annotrust.io.read.plain.lists import Lists, list_columns, lists_layout, vote_lists
from annotrust.io.read.plain.members import ENOUGH_ROWS
from annotrust.io.read.plain.panels import vocabularies
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.repeats import with_one_question
from annotrust.io.read.plain.slots import people_columns, slots_layout
from annotrust.io.read.plain.transposed import is_transposed, transposed_layout
from annotrust.io.read.plain.wide import label_columns, wide_layout


def work_out(profile: Profile, texts: dict[str, Any], *, own_file: bool) -> Layout:
    """The one plausible layout, or `AmbiguousLayout`. A table may be one annotator's `own_file`."""
    try:
        layout = _layout(profile, texts, own_file)
    except AmbiguousLayout as ambiguity:
        raise _with_long_ways(profile, ambiguity) from None
    try:
        layout = with_one_question(profile, layout)
    except AmbiguousLayout as ambiguity:  # What seems to be the question may be the annotator.
        ambiguity.ways += (
            guesses(profile) if layout.format == "wide" and not profile.options.annotators else []
        )
        raise
    try:
        _check_repeated_names(profile, layout)
        _check_repeated_items(profile, layout)
        _check_other_keys(profile, layout)
    except AmbiguousLayout as ambiguity:
        raise _with_long_ways(profile, ambiguity) from None
    return layout


def _with_long_ways(profile: Profile, ambiguity: AmbiguousLayout) -> AmbiguousLayout:
    """Whatever else is unclear, the table may be a long one with other names or no annotators."""
    options = profile.options
    is_open = options.format in (None, "long") and options.named and not options.annotators
    if (
        not is_open
        or columns.naming(profile.names, "annotator")
        or {"header": False} in ambiguity.ways
    ):
        return ambiguity
    if not (ambiguity.ways and _has_row_ids(profile)):
        ambiguity.ways[:0] = [
            *guesses(profile),
            *([{"named": False}] if _items_repeat(profile) else []),
        ]
    elif profile.n_rows >= ENOUGH_ROWS:
        ambiguity.ways += guesses(profile)
    return ambiguity


def _items_repeat(profile: Profile) -> bool:
    item = profile.chosen("item", profile.options.item) or columns.candidates(profile.names, "item")
    return bool(item) and profile.n_distinct(*item) <= 0.6 * profile.n_rows


def _has_row_ids(profile: Profile) -> bool:
    ids = [name for name in profile.names if columns.is_id(name) and not columns.is_unnamed(name)]
    return any(profile[name].is_unique for name in ids or profile.names[:1])


def _layout(profile: Profile, texts: dict[str, Any], own_file: bool) -> Layout:
    options = profile.options
    match options.format or _implied(profile) or _recognised(profile, texts, own_file):
        case "long":
            return long.long_layout(profile, texts, own_file=own_file)
        case "wide":
            return wide_layout(profile, texts)
        case "transposed":
            return transposed_layout(profile)
        case "slots":
            return slots_layout(profile, texts)
        case "lists":
            return lists_layout(profile, texts)
        case _:
            return counts_layout(profile, texts)


def _implied(profile: Profile) -> str | None:
    """The format that follows from how many columns the caller named."""
    options = profile.options
    labels = profile.chosen("label", options.label)
    if len(options.annotators) > 1:
        return "slots" if len(labels) > 1 else "wide"
    if len(labels) > 1:
        return "long" if options.named else "wide"
    if not labels:
        return None
    people = profile.chosen("annotator", options.annotators)
    people = people or columns.naming(profile.besides(*labels), "annotator")
    lists = list_columns(profile, [*labels, *people])
    return (
        "lists"
        if len(lists) > len(people) and labels[0] in _answer_lists(profile, lists)
        else "long"
    )


def _answer_lists(profile: Profile, lists: dict[Any, Lists]) -> list[Any]:
    """Text with commas may be one name or class, unless its parts repeat as votes do."""
    return [name for name in lists if profile[name].is_nested or vote_lists({name: lists[name]})]


def _recognised(profile: Profile, texts: dict[str, Any], own_file: bool) -> str:
    options = profile.options
    chosen = profile.chosen("annotator", options.annotators)
    person = chosen or columns.naming(profile.names, "annotator")
    label = columns.naming(profile.besides(*person), "label")
    if (
        person
        and list_columns(profile, person[:1])
        and _answer_lists(profile, list_columns(profile, profile.besides(*person)))
    ):
        return "lists"
    if person and label and not _are_numbered(profile, person[0]):
        return "long"
    if person and _names_each_answer(profile, person[0], texts, is_chosen=bool(chosen)):
        return "long"
    _check_header(profile)
    names = label_columns(profile, texts)
    groups = vocabularies(profile, [name for name in names if name not in label[:own_file]])
    asked = columns.matching(profile.names, options.question)
    lists = list_columns(profile, names)
    votes = [name for name in vote_lists(lists) if not own_file or name not in label]
    if votes and not (groups and any(map(_is_plain_panel, groups))):
        return "lists"
    is_unnamed = not options.named and (not groups or _items_repeat(profile))
    if asked or is_unnamed or (own_file and not groups):
        return "long"
    if not (people_columns(profile, names) or _items_repeat(profile)) and is_transposed(
        profile, names, texts
    ):
        return "transposed"
    if groups or not (label or _answer_lists(profile, lists)):
        return "long" if chosen else "wide"
    if not label:
        return "lists"
    raise AmbiguousLayout("found no annotator column.", [{"named": False}])


def _is_plain_panel(group: list[Any]) -> bool:
    stems = families.numbered(group)
    return any(columns.only_names(stem, role) for stem in stems for role in ("annotator", "label"))


def _are_numbered(profile: Profile, person: Any) -> bool:
    """Whether `annotator` is the first of `annotator`, `annotator2` and so on."""
    return any(person in family.values() for family in families.numbered(profile.names).values())


def _names_each_answer(
    profile: Profile, person: Any, texts: dict[str, Any], *, is_chosen: bool
) -> bool:
    """Whether a column named like an annotator stands beside one answer, as in a long table."""
    if _are_numbered(profile, person):
        return False
    names = label_columns(profile, texts)
    groups = vocabularies(profile, names)
    item = profile.chosen("item", profile.options.item) or columns.naming(profile.names, "item")
    if not (is_chosen or columns.is_usual_name(person)):
        # One of the annotators may be called `model`, or the items may come from a `user`.
        one_row_each = not item or profile[item[0]].is_unique
        if any((one_row_each and (item or person in g)) or _is_plain_panel(g) for g in groups):
            return False
    has_item = texts or any(columns.simplify(c) != "id" or not profile[c].is_unique for c in item)
    is_mostly_unique = profile.n_distinct(person) > 0.7 * profile.n_rows
    return bool(has_item) or not is_mostly_unique or not any(set(g) - {person} for g in groups)


def _check_header(profile: Profile) -> None:
    """Names that recur in their own columns are a first row of data."""
    table = profile.table
    if not (table.from_file and table.unit == "row" and profile.options.header):
        return
    named = [name for name in table.columns if not columns.is_unnamed(name)]
    written = [class_key(table.repeated.get(name, name)) for name in named]
    if len(written) > 2 and written in _numberings(len(written)):
        return
    recurring = sum(key in profile[c].values for c, key in zip(named, written, strict=True))
    is_matrix = not table.repeated and [named] == vocabularies(profile, named)
    if recurring > max(len(named) / 2, 1):
        raise AmbiguousLayout(
            "its first row looks like labels, not a header.",
            [{"header": False}, *([{"format": "wide"}] if is_matrix else [])],
            "A table needs a header. A matrix of labels needs format='mace' or 'snorkel'.",
        )


def _numberings(size: int) -> list[list[str]]:
    return [[str(k + first) for k in range(size)] for first in (0, 1)]


def _check_repeated_names(profile: Profile, layout: Layout) -> None:
    """A repeated name matters only if its columns are read, and then the caller has to say how."""
    options, repeated = profile.options, profile.table.repeated
    chosen = columns.listed(options.label) or options.annotators or layout.format == "transposed"
    if not chosen and (twice := {repeated[name] for name in layout.used if name in repeated}):
        raise AmbiguousLayout(
            f"more than one column is called {preview(sorted(twice))}.",
            [layout.flags],
            "Give each its own name.",
        )


def _check_repeated_items(profile: Profile, layout: Layout) -> None:
    """With a row per item, an id that often repeats is a group's, or the rows are annotations."""
    options = profile.options
    if layout.format == "long" or not layout.item or options.item or options.annotators:
        return
    key = [name for name in layout.used if name not in (*layout.label, *layout.annotator)]
    if options.format is None and profile.n_distinct(*key) <= profile.n_distinct(*layout.used) / 2:
        unique = [c for c in profile.besides(*layout.used) if profile[c].is_unique]
        ways: list[Flags] = [{"item": name} for name in unique[:1]]
        raise AmbiguousLayout(
            f"found no annotator column, and {preview(layout.item)} repeats too often to name "
            "one item per row.",
            [*ways, {"ignore": layout.item}, {"item": tuple(layout.item)}],
        )


def _check_other_keys(profile: Profile, layout: Layout) -> None:
    """Rows that nothing names may be annotations, if two other columns tell them apart."""
    names_rows = layout.annotator if layout.format == "transposed" else layout.item
    is_said = profile.options.format or profile.options.annotators or layout.format == "long"
    if names_rows or is_said or profile.n_rows < 2 * ENOUGH:
        return
    for guess in guesses(profile, besides=layout.used)[:1]:
        key = [guess["item"], *guess["annotators"]]
        if profile.n_distinct(key[0]) * profile.n_distinct(key[1]) < 3 * profile.n_rows:
            problem = f"found no annotator column by name, but {preview(key)} tell its rows apart."
            raise AmbiguousLayout(problem, [layout.flags])
