"""Every aggregation method. Pass a name or a configured object as `aggregate(method=...)`."""

from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from annotrust.core.errors import SettingError, preview
from annotrust.methods.base import Method
from annotrust.methods.dawid_skene import DawidSkene
from annotrust.methods.ibcc import IBCC
from annotrust.methods.majority import Majority

_ALL: tuple[type[Method], ...] = (
    Majority,
    DawidSkene,
    IBCC,
)
REGISTRY = {method.name: method for method in _ALL}

__all__ = [
    "IBCC",
    "REGISTRY",
    "DawidSkene",
    "Majority",
    "Method",
    "resolve",
]


def resolve(method: str | Method, **options: Any) -> Method:
    """The method of that name, configured by `options`. An object is returned as it is."""
    if isinstance(method, Method):
        if options:
            raise SettingError(
                f"{preview(options)} can configure only a method given by name. "
                f"Pass options to {type(method).__name__}(...) itself."
            )
        return method
    if not isinstance(method, str) or method not in REGISTRY:
        close = get_close_matches(str(method).lower(), REGISTRY, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise SettingError(
            f"There is no method {method!r}.{hint} The methods are: {', '.join(REGISTRY)}."
        )
    known = [option.name for option in fields(REGISTRY[method])]
    if unknown := [name for name in options if name not in known]:
        raise SettingError(
            f"{method} has no option {preview(unknown)}. Its options: {', '.join(known) or 'none'}."
        )
    return REGISTRY[method](**options)
