"""Methods by name, for `aggregate(method=...)` and for saved models."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, TypeVar

from annotrust.core.errors import SettingError, preview
from annotrust.methods.frames.base import BaseMethod, Method

M = TypeVar("M", bound=type[BaseMethod[Any, Any]])
B = TypeVar("B", bound=BaseMethod)

METHODS: dict[str, dict[str, Any]] = defaultdict(dict)
"""The methods by kind and name. A kind's own are there once its package has been imported."""
REGISTRY: dict[str, type[Method]] = METHODS[Method.answer]


def register(method: M) -> M:
    """Make a method of your own known by its `name`, so that its saved models can be loaded.

    Use it as a decorator on the class. A program that loads such a model must register it too.
    """
    if not (isinstance(method, type) and issubclass(method, BaseMethod)):
        raise SettingError(
            f"register takes a subclass of Method, or of another kind's method, not {method!r}."
        )
    if not _owns_its_name(method):
        raise SettingError(
            f"{method.__name__} needs a name that no other method has. Set one in its body, as in "
            f'name = "{method.__name__}".'
        )
    METHODS[method.answer][method.name] = method
    return method


def registered(*methods: type[BaseMethod[Any, Any]]) -> dict[str, Any]:
    """Register the methods of one kind, and return all that it has, later ones included."""
    for method in methods:
        register(method)
    return METHODS[methods[0].answer]


def stored_name(method: BaseMethod) -> str:
    """A method's name in files. A subclass under its parent's name must not load as the parent."""
    return method.name if _owns_its_name(type(method)) else type(method).__name__


def _owns_its_name(method: type[BaseMethod]) -> bool:
    # Classes are compared by their path, since running a notebook's cell again makes a new one.
    methods = METHODS[method.answer]
    return "name" in vars(method) and repr(methods.get(method.name, method)) == repr(method)


def resolve(method: str | Method, **options: Any) -> Method:
    """The method of that name, configured by `options`. An object is returned as it is."""
    return resolve_among(REGISTRY, method, options)


def resolve_among(methods: Mapping[str, type[B]], method: str | B, options: Mapping[str, Any]) -> B:
    """`resolve` for the `methods` of any kind of answer."""
    if isinstance(method, BaseMethod):
        if options:
            raise SettingError(
                f"{preview(options)} can configure only a method given by name. "
                f"Pass options to {type(method).__name__}(...) itself."
            )
        return method
    if not isinstance(method, str) or method not in methods:
        close = get_close_matches(str(method).lower(), methods, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise SettingError(
            f"There is no method {method!r}.{hint} The methods are: {', '.join(methods)}."
        )
    known = [option.name for option in fields(methods[method])]
    if unknown := [name for name in options if name not in known]:
        raise SettingError(
            f"{method} has no option {preview(unknown)}. Its options: {', '.join(known) or 'none'}."
        )
    return methods[method](**options)
