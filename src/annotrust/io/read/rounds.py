"""The names of files and folders that tell of a round or a tool, and the order of rounds."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from annotrust.io.read.columns import words


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_YEAR = "january february march april may june july august september october november december"
MONTHS = {name: k for k, month in enumerate(_YEAR.split(), 1) for name in (month, month[:3])}
EARLY = _set("pilot draft initial original old first")
REDONE = _set("correction corrections corrected fix fixes fixed redo redone revised final")
LATE = REDONE | _set("rework revision revisions update updates updated new")
NUMBERED = _set("round batch week wk day month wave session sprint phase part")
ROUNDS = NUMBERED | _set("pass iteration version v q quarter main second third")
SPLITS = _set("train val valid validation dev eval test")
TOOLS_WORDS = _set(
    "label labels annotation annotations instances default obj data dataset export exports "
    "result results sheet coco cvat voc yolo"
)
JOBS = _set("job task project")
"""With a number, these begin the name that a tool gives its export."""
ALSO_PEOPLE = frozenset((*MONTHS, "val", "dev"))

_NOBODY = frozenset().union(MONTHS, EARLY, LATE, ROUNDS, SPLITS, TOOLS_WORDS, JOBS)
_DATE = r"20\d\d-?\d\d-?\d\d"
_ROUND = rf"(?:{'|'.join(sorted(NUMBERED))})[-_ ]?\d+|{'|'.join(sorted(REDONE))}"
_BESIDE = re.compile(
    rf"(?:[-_ ]+(?:{_ROUND})|[_ ]+{_DATE})+$|^(?:(?:{_ROUND}|{_DATE})[-_ ]+)+", re.IGNORECASE
)


@lru_cache(1000)
def names_nobody(name: str) -> bool:
    """Whether it is like `week2`, `05-01` or `instances_default`. A bare number may be an id."""
    own = words(name)
    if len(own) == 1 and own[0].isdecimal():
        return bool(re.fullmatch(r"20[1-4]\d(\d{4})?", own[0]))
    is_export = len(own) > 1 and own[0] in JOBS and own[1].isdecimal()
    return is_export or (bool(own) and all(word in _NOBODY or word.isdecimal() for word in own))


def without_round(name: str) -> str:
    """The `ann` of `ann_week2`. A date after a hyphen is more often a part of a model's name."""
    rest = _BESIDE.sub("", name)
    return name if names_nobody(rest) and rest.casefold() not in ALSO_PEOPLE else rest or name


def without_tools(names: Sequence[str]) -> tuple[str, ...]:
    """The names that are not a tool's own, as `labels` is."""
    return tuple(name for name in names if not TOOLS_WORDS.issuperset(words(name)))


def without_tails(name: str) -> str:
    """The `ann` of `ann_2`, `ann (1)` or `labels_ann`, which may or may not be all of the name."""
    own = [part for part in re.split(r"[_ ]+", name) if words(part)]
    own = [p for p in own if not (names_nobody(p) or "".join(words(p)).isdecimal() or p == "copy")]
    return " ".join(own) or name


def place_in_order(path: PurePath) -> list[tuple[int, bool, list[str], str]]:
    """A key to sort by: pilots, a folder's own files, its subfolders, and then corrections.

    Numbers and months go by their value.
    """
    *folders, name = path.parts
    keys = [*((own, True, own) for own in folders), (path.stem, False, name)]
    return [(_stage(stem), is_folder, _padded(stem), name) for stem, is_folder, name in keys]


def is_plainly_later(earlier: Sequence[str], later: Sequence[str]) -> bool:
    """Whether two sorted paths, from where they part, leave no doubt of their order."""
    one, other = (words("".join(names[:1])) for names in (earlier, later))
    if _stage(" ".join(one)) != _stage(" ".join(other)) or LATE & ({*other} - {*one}):
        return True
    if one and other[: len(one)] == one and re.fullmatch(r"v?\d+", "".join(other[len(one) :])):
        return True
    numbers = [[int(MONTHS.get(w, w)) for w in own if _is_number(w)] for own in (one, other)]
    if len(earlier) < len(later):
        return max(numbers[1], default=0) > 1
    if len({tuple(w for w in own if not _is_number(w)) for own in (one, other)}) > 1:
        return False
    steps = [b - a for a, b in zip(*numbers, strict=False) if a != b]
    if any(re.fullmatch(r"20\d\d", word) for word in [*filter(_is_number, one)][:1]):
        return bool(steps)
    # A year may have turned in between.
    most = 6 if MONTHS.keys() & {*one} else 26 if {"week", "wk"} & {*one} else float("inf")
    return len(steps) == 1 and steps[0] <= most


def _is_number(word: str) -> bool:
    return word.isdecimal() or word in MONTHS


@lru_cache(1000)
def _stage(name: str) -> int:
    start = words(name)[:1]
    return (not LATE.isdisjoint(start)) - (not EARLY.isdisjoint(start))


@lru_cache(1000)
def _padded(name: str) -> list[str]:
    return [str(MONTHS.get(w, w)).zfill(20) if _is_number(w) else w for w in words(name)]
