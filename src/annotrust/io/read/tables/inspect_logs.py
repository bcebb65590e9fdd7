"""Inspect's `.eval` archives, as the JSON logs that they stand for."""

import json
from collections.abc import Callable, Sequence

_HEADER, _START = "header.json", "_journal/start.json"
_READ = ("id", "epoch", "input", "choices", "target", "output", "scores", "error")
"""The keys of a sample that are read. The rest is its transcript, which is most of the file."""


def is_inspect_log(names: Sequence[str]) -> bool:
    return _START in names or {_HEADER, "summaries.json"} <= {*names}


def as_json_log(names: Sequence[str], read: Callable[[str], bytes]) -> bytes:
    """An unfinished log has no header yet. Of entries with one name, `read` gives the last."""
    log = json.loads(read(_HEADER if _HEADER in names else _START))
    samples = (json.loads(read(n)) for n in dict.fromkeys(names) if n.startswith("samples/"))
    log["samples"] = [{key: sample.get(key) for key in _READ} for sample in samples]
    return json.dumps(log).encode()
