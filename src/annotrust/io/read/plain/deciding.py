"""Which way a plain table lies: as the caller says, or as its structure and then its names show."""

from dataclasses import replace
from typing import Any

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.labels import class_key
from annotrust.io.read.options import Flags
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.counts import counts_reading
from annotrust.io.read.plain.keys import guesses
from annotrust.io.read.plain.lists import answer_lists, list_columns, lists_reading, vote_lists
from annotrust.io.read.plain.long import long_reading, named_label
from annotrust.io.read.plain.panels import vocabularies
from annotrust.io.read.plain.profile import ENOUGH, Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.repeats import with_one_question
from annotrust.io.read.plain.slots import people_columns, slots_reading
from annotrust.io.read.plain.transposed import is_transposed, transposed_reading
from annotrust.io.read.plain.wide import label_columns, wide_reading

_READINGS = {
    "long": long_reading,
    "wide": wide_reading,
    "transposed": transposed_reading,
    "slots": slots_reading,
    "lists": lists_reading,
    "counts": counts_reading,
}


def work_out(profile: Profile) -> Reading:
    """The one reading that explains the table, or `AmbiguousInput`."""
    reading = None
    try:
        layout = profile.options.format or _implied(profile) or _recognised(profile)
        if layout not in profile.reader.layouts or (
            profile.parts and layout in ("transposed", "counts")
        ):
            raise AmbiguousInput(f"this kind of answer cannot be read from the format {layout!r}.")
        reading = replace(_READINGS[layout](profile), parts=profile.parts)
        reading = with_one_question(profile, reading)
        _check_repeated_names(profile, reading)
        _check_rows_are_named(profile, reading)
    except AmbiguousInput as ambiguity:
        ways = ambiguity.ways
        long_ways = [] if {"header": False} in ways else _long_ways(profile)
        has_items = (reading is not None and reading.item) or _has_row_ids(profile)
        ambiguity.ways = [*ways, *long_ways] if has_items else [*long_ways, *ways]
        raise
    return reading


def _long_ways(profile: Profile) -> list[Flags]:
    """Ways to read the table as a long one, with other names or without annotators."""
    options = profile.options
    is_open = options.format in (None, "long") and options.named and not options.annotators
    if not is_open or columns.naming(profile.names, "annotator") or profile.own_file:
        return []
    panels = vocabularies(profile, profile.names) if _has_row_ids(profile) else []
    if panels and (
        profile.n_rows < 8 * ENOUGH or agreement.along_rows(profile.matrix(panels[0])) > 0.2
    ):
        return []
    return guesses(profile) or [{"named": False}] * _items_repeat(profile)


def _items_repeat(profile: Profile) -> bool:
    item = profile.likely("item")
    return bool(item) and profile.n_distinct(*item) <= 0.6 * profile.n_rows


def _has_row_ids(profile: Profile) -> bool:
    ids = [name for name in profile.names if columns.is_id(name) and not columns.is_unnamed(name)]
    return any(profile[name].is_unique for name in ids or profile.names[:1])


def _implied(profile: Profile) -> str | None:
    """The format that follows from how many columns the caller named."""
    options = profile.options
    labels = profile.chosen("label", options.label)
    if len(options.annotators) > 1:
        return "slots" if len(labels) > 1 else "wide"
    if len(labels) > 1:
        return "long" if options.named or profile.reader.is_set else "wide"
    if not labels or profile.reader.is_set:
        return "long" if labels or "label" in profile.parts else None
    people = [name for name in profile.likely("annotator") if name not in labels]
    lists = list_columns(profile, [*labels, *people])
    return (
        "lists"
        if len(lists) > len(people) and labels[0] in answer_lists(profile, lists)
        else "long"
    )


def _recognised(profile: Profile) -> str:
    options, reader, own_file = profile.options, profile.reader, profile.own_file
    person, chosen = profile.likely("annotator"), options.annotators
    label = named_label(profile, profile.besides(*person))
    lists_people = person and list_columns(profile, person[:1])
    if lists_people and answer_lists(profile, list_columns(profile, profile.besides(*person))):
        return "lists"
    is_single = person and not _are_numbered(profile, person[0])
    if is_single and (
        label or profile.parts or _names_each_answer(profile, person[0], is_chosen=bool(chosen))
    ):
        return "long"
    _check_header(profile)
    names = label_columns(profile)
    groups = vocabularies(profile, [name for name in names if name not in label[:own_file]])
    lists = {} if reader.is_set else list_columns(profile, names)
    votes = [name for name in vote_lists(lists) if not own_file or name not in label]
    if votes and not any(map(_is_plain_panel, groups)):
        return "lists"
    is_unnamed = not options.named and (not groups or _items_repeat(profile))
    is_tiny = profile.parts and profile.n_rows < ENOUGH and len(names) > 1
    is_own = (own_file or reader.may_be_alone) and (
        (label and profile.parts) or not (groups or is_tiny)
    )
    has_boxes = own_file and reader.is_set and groups and all(profile[c].is_box for c in groups[0])
    if columns.matching(profile.names, options.question) or is_unnamed or is_own or has_boxes:
        return "long"
    is_by_item = profile.parts or people_columns(profile, names) or _items_repeat(profile)
    if not is_by_item and is_transposed(profile, names):
        return "transposed"
    if groups or not (label or answer_lists(profile, lists)):
        return "long" if chosen else "wide"
    if not label:
        return "lists"
    raise AmbiguousInput("found no annotator column.", [{"named": False}])


def _is_plain_panel(group: list[Any]) -> bool:
    stems = families.numbered(group)
    return any(columns.only_names(stem, role) for stem in stems for role in ("annotator", "label"))


def _are_numbered(profile: Profile, person: Any) -> bool:
    """Whether `annotator` is the first of `annotator`, `annotator2` and so on."""
    return any(person in family.values() for family in families.numbered(profile.names).values())


def _names_each_answer(profile: Profile, person: Any, *, is_chosen: bool) -> bool:
    """Whether a column named like an annotator stands beside one answer, as in a long table."""
    groups = vocabularies(profile, label_columns(profile))
    item = profile.likely("item")
    if not (is_chosen or columns.is_usual_name(person)):
        # One of the annotators may be called `model`, or the items may come from a `user`.
        one_row_each = not item or profile[item[0]].is_unique
        if any((one_row_each and (item or person in g)) or _is_plain_panel(g) for g in groups):
            return False
    has_item = profile.texts or any(
        columns.simplify(c) != "id" or not profile[c].is_unique for c in item
    )
    is_mostly_unique = profile.n_distinct(person) > 0.7 * profile.n_rows
    return bool(has_item) or not is_mostly_unique or not any(set(g) - {person} for g in groups)


def _check_header(profile: Profile) -> None:
    """Names that recur in their own columns are a first row of data."""
    table = profile.table
    if not (table.from_file and table.unit == "row" and profile.options.header):
        return
    named = [name for name in table.columns if not columns.is_unnamed(name)]
    written = [class_key(table.repeated.get(name, name)) for name in named]
    if len(written) > 2 and written in ([str(k + a) for k in range(len(named))] for a in (0, 1)):
        return
    recurring = sum(key in profile[c].written for c, key in zip(named, written, strict=True))
    if recurring > max(len(named) / 2, 1):
        is_matrix = not table.repeated and [named] == vocabularies(profile, named)
        raise AmbiguousInput(
            "its first row looks like labels, not a header.",
            [{"header": False}, *[{"format": "wide"}] * is_matrix],
            "A table needs a header. A matrix of labels needs format='mace' or 'snorkel'.",
        )


def _check_repeated_names(profile: Profile, reading: Reading) -> None:
    """A repeated name matters only if its columns are read, and then the caller has to say how."""
    options, repeated = profile.options, profile.table.repeated
    chosen = columns.listed(options.label) or options.annotators or reading.format == "transposed"
    if not chosen and (twice := {repeated[name] for name in reading.used if name in repeated}):
        problem = f"more than one column is called {preview(sorted(twice))}."
        raise AmbiguousInput(problem, [reading.flags], "Give each its own name.")


def _check_rows_are_named(profile: Profile, reading: Reading) -> None:
    """Where a row is taken for an item or an annotator, it may still be one annotation."""
    options = profile.options
    if reading.format == "long" or options.format or options.annotators or profile.parts:
        return
    key = [name for name in reading.used if name not in (*reading.label, *reading.annotator)]
    if reading.item and not options.item:
        if profile.n_distinct(*key) <= profile.n_distinct(*reading.used) / 2:
            unique = [{"item": c} for c in profile.besides(*reading.used) if profile[c].is_unique]
            raise AmbiguousInput(
                f"found no annotator column, and {preview(reading.item)} repeats too often to name "
                "one item per row.",
                [*unique[:1], {"ignore": reading.item}, {"item": tuple(reading.item)}],
            )
    elif not (reading.item or reading.annotator) and profile.n_rows >= 2 * ENOUGH:
        for guess in guesses(profile, besides=reading.used)[:1]:
            parts = guess["item"], guess["annotators"]
            if profile.n_distinct(*parts[0]) * profile.n_distinct(*parts[1]) < 3 * profile.n_rows:
                problem = (
                    f"found no annotator column, but {preview(sum(parts, ()))} tell its rows apart."
                )
                raise AmbiguousInput(problem, [reading.flags])
