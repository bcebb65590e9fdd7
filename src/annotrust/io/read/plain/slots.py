"""Tables with a row per item, in which each numbered label has its annotator beside it."""

from typing import Any

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns
from annotrust.io.read.plain import agreement, families
from annotrust.io.read.plain.families import Family
from annotrust.io.read.plain.panels import never_agree
from annotrust.io.read.plain.profile import Profile
from annotrust.io.read.plain.reading import Reading
from annotrust.io.read.plain.rows import item_column


def people_columns(profile: Profile, names: list[Any]) -> Family:
    """The numbered columns, if any, that say who gave the labels in other numbered columns."""
    counted = families.with_same_slots(families.numbered(names))
    found = [
        family
        for stem, family in counted.items()
        if not any(profile[name].is_wordy or profile[name].is_time for name in family.values())
        and (
            never_agree(profile, list(family.values()))
            or (
                _names_people(stem)
                and not agreement.share_equal(profile.matrix([*family.values()]))
            )
        )
    ]
    found.sort(key=lambda family: not _names_people(families.shared_words([*family.values()])))
    return found[0] if found and len(found) < len(counted) else {}


def _names_people(stem: families.Words) -> bool:
    named = columns.mentions(" ".join(stem), "annotator") and "model" not in stem
    return named or "id" in stem


def label_slots(names: list[Any], panel: list[Any], people: Family) -> Family:
    """The panel's columns by slot, if each has a column of people beside it."""
    for family in families.numbered(names).values():
        if family.keys() == people.keys() and len(set(family.values()).intersection(panel)) > 1:
            return family
    return {}


def paired_reading(profile: Profile, slots: Family, people: Family) -> Reading:
    label, annotator = list(slots.values()), [people[slot] for slot in slots]
    reading = Reading("slots", label, annotator=annotator)
    if not _names_people(families.shared_words(annotator)):
        problem = f"{preview(annotator)} may or may not say who gave {preview(label)}."
        raise AmbiguousInput(problem, [reading.flags, {"ignore": annotator}])
    return reading


def slots_reading(profile: Profile) -> Reading:
    """The caller names the labels' and the annotators' columns in the same order."""
    options = profile.options
    label = profile.chosen("label", options.label)
    annotator = profile.chosen("annotator", options.annotators)
    if not label or len(label) != len(annotator):
        raise AmbiguousInput(
            "slots need one --annotator-column for each --label-column, in the same order."
        )
    return Reading("slots", label, item_column(profile, [*label, *annotator]), annotator)
