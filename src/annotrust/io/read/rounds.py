"""The names of files and folders that tell of a round or a tool, and the order of rounds."""

from functools import lru_cache
from pathlib import PurePath

from annotrust.io.read.columns import words

_YEAR = "january february march april may june july august september october november december"
MONTHS = {name: k for k, month in enumerate(_YEAR.split(), 1) for name in (month, month[:3])}
EARLY, LATE, ROUNDS, SPLITS, TOOLS = (
    frozenset(names.split())
    for names in (
        "pilot draft initial original old first",
        "correction corrections corrected fix fixes fixed redo redone rework revised revision "
        "revisions update updates updated new",
        "round batch week wk day month wave session sprint phase part pass iteration version v "
        "main second third",
        "train val valid test",
        "label labels annotation annotations instances default obj data dataset export exports "
        "result results sheet coco cvat voc yolo",
    )
)
JOBS = frozenset(("job", "task", "project"))
"""With a number, these begin the name that a tool gives its export."""
ALSO_PEOPLE = frozenset((*MONTHS, "val"))

_NOBODY = frozenset().union(MONTHS, EARLY, LATE, ROUNDS, SPLITS, TOOLS, JOBS)


def names_nobody(name: str) -> bool:
    """Whether it is like `week2`, `05-01` or `instances_default`. A bare number may be an id."""
    own = words(name)
    if len(own) == 1 and own[0].isdecimal():
        return len(own[0]) == len("20240501") and own[0].startswith("20")
    is_export = len(own) > 1 and own[0] in JOBS and own[1].isdecimal()
    return is_export or (bool(own) and all(word in _NOBODY or word.isdecimal() for word in own))


def place_in_order(path: PurePath) -> list[tuple[bool, int, list[str], str]]:
    """A key to sort by. A folder's own files come before those of its subfolders."""
    folders = [(True, *_place(name), name) for name in path.parts[:-1]]
    return [*folders, (False, *_place(path.stem), path.name)]


@lru_cache(1000)
def _place(name: str) -> tuple[int, list[str]]:
    """Numbers and months go by their value, a pilot comes first and corrections come last."""
    own = [str(MONTHS.get(word, word)) for word in words(name)]
    start = own[0] if own else ""
    return (start in LATE) - (start in EARLY), [w.zfill(20) if w.isdecimal() else w for w in own]
