"""Columns whose names differ in one part only, such as `mood_1`, `mood_2` and `mood_3`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from annotrust.io.read.columns import words

Words = tuple[str, ...]
Family = dict[str, Any]
"""Columns by their slot, which is the part of the name that differs."""


def numbered(names: Sequence[Any]) -> dict[Words, Family]:
    """The families that count their slots, by what their names share."""
    options = (_families(names, _counter(last)) for last in (True, False))
    found = [{stem: f for stem, f in option.items() if _counts(f)} for option in options]
    return max(found, key=lambda option: sum(map(len, option.values())))


def grids(names: Sequence[Any]) -> Iterator[dict[Words, Family]]:
    """Each way to take these names as several families with the same slots, numbered ones first."""
    ends = [_end(size) for size in (-1, 1, -2, 2)]
    for cut in (_counter(last=True), _counter(last=False), *ends):
        if len(found := with_same_slots(_families(names, cut))) > 1:
            yield found


def with_same_slots(families: dict[Words, Family]) -> dict[Words, Family]:
    """The families that have two slots in common with another."""
    slots = {stem: set(family) for stem, family in families.items()}
    return {
        stem: family
        for stem, family in families.items()
        if any(other != stem and len(slots[other] & slots[stem]) > 1 for other in slots)
    }


def shared_words(names: Sequence[Any]) -> Words:
    """The words that all of these names have."""
    first, *others = (words(name) for name in names)
    return tuple(word for word in first if all(word in other for other in others))


def _families(names: Sequence[Any], cut: Callable[[Words], slice | None]) -> dict[Words, Family]:
    families: dict[Words, Family] = defaultdict(dict)
    for name in names:
        parts = words(name)
        if (slot := cut(parts)) is not None:
            stem = parts[: slot.start] + parts[slot.stop :]
            families[stem].setdefault(" ".join(parts[slot]), name)
    for name in names:
        # The first may go unnumbered: before `label2`, or before the `label.1` that pandas makes.
        family = families.get(words(name), {})
        if ("2" in family and "1" not in family) or family.get("1") == f"{name}.1":
            families[words(name)] = {"0": name, **family}
    return {stem: family for stem, family in families.items() if len(family) > 1}


def _counter(last: bool) -> Callable[[Words], slice | None]:
    """The slot is the first or the last number, or else a single letter."""

    def cut(parts: Words) -> slice | None:
        found = [k for k, part in enumerate(parts) if part.isdecimal()]
        found = found or [k for k, part in enumerate(parts) if len(part) == 1 < len(parts)]
        return slice(k := found[-1 if last else 0], k + 1) if found else None

    return cut


def _end(size: int) -> Callable[[Words], slice | None]:
    """The slot is so many words from the start, or from the end if `size` is negative."""

    def cut(parts: Words) -> slice | None:
        if len(parts) <= abs(size):
            return None
        return slice(0, size) if size > 0 else slice(len(parts) + size, len(parts))

    return cut


def _counts(family: Family) -> bool:
    """Whether the slots count, unlike the versions in `gpt4` and `gpt5`."""
    return len(family) > 2 or any(slot.lstrip("0") in ("", "1", "a") for slot in family)
