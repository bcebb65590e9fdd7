"""Names of files for things that users have named."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

MAX_LENGTH = 60
DEVICES = r"(?i)con|prn|aux|nul|com\d|lpt\d"
"""Windows has no files of these names."""


def file_names(
    names: Iterable[str], fallback: str, given: Mapping[str, str] | None = None
) -> dict[str, str]:
    """For each name, a file name that any file system takes and that differs in more than case.

    Those that were `given` before stay.
    """
    found = dict(given or {})
    taken = {name.casefold() for name in found.values()}
    for name in (name for name in names if name not in found):
        stem = re.sub(r"[^\w-]+", "-", name)[:MAX_LENGTH].strip("-") or fallback
        tries = (f"{stem}-{k}" if k > 1 else stem for k in count(1))
        found[name] = next(
            t for t in tries if t.casefold() not in taken and not re.fullmatch(DEVICES, t)
        )
        taken.add(found[name].casefold())
    return found
