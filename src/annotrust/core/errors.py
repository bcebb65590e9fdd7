"""Errors, and helpers for their messages: what was needed, what was found and what to do."""

from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from itertools import islice
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class AnnotrustError(Exception):
    """The base of every error that a caller can mend."""


class InputError(AnnotrustError, ValueError):
    """A file or table cannot be read as it is."""


class AmbiguousInput(InputError):
    """The input has no one plausible reading. Each of `ways` may give one, once it is tried."""

    def __init__(
        self, message: str, ways: Iterable[Mapping[str, Any]] = (), advice: str = ""
    ) -> None:
        super().__init__(message)
        self.ways = list(ways)
        """Changes to the options of reading."""
        self.advice = advice
        """What else the caller can do."""
        self.last_resort = ""
        """What to say if none of the ways works."""
        self.work_done: dict[Any, Any] = {}
        self.problem = message
        self.offers: list[tuple[list[str], str, Any]] = []
        """For each way that works: its flags, what it gives, and a frame of its first answers."""

    @property
    def questions(self) -> list[str]:
        return [way["question"] for way in self.ways if way.keys() == {"question"}]


class SettingError(AnnotrustError, ValueError):
    """An option is unknown or has an impossible value."""


class UnsupportedDataError(AnnotrustError, ValueError):
    """The data is sound, but this method or analysis cannot take it."""


class UnavailableError(UnsupportedDataError, AttributeError):
    """This kind of answer or result has no such thing, as `hasattr` finds too."""


class MissingExtraError(AnnotrustError, ImportError):
    """An optional dependency is not installed."""


class ModelFileError(InputError):
    """A saved model is damaged, or was written by a newer version."""


class OutputError(AnnotrustError, OSError):
    """Results could not be written. Earlier output is unchanged."""


class DownloadError(AnnotrustError, OSError):
    """A data set or a pretrained model could not be fetched."""


def preview(values: Collection[object], limit: int = 5) -> str:
    """Quote the first few values and count the rest: `'a', 'b' and 3 more`."""
    shown = ", ".join(repr(_shorten(str(value))) for value in islice(values, limit))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def plural(count: int, noun: str) -> str:
    """Count a regular noun: `1 item`, `2,000 items`, `3 classes`."""
    return f"{count:,} {noun if count == 1 else plural_of(noun)}"


def plural_of(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "x")) else "s")


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise SettingError(f"{option} must be one of {preview(choices, 50)}, not {value!r}.")


def check_counts(least: int = 0, /, **options: object) -> None:
    """Refuse an option that is not a whole number from `least`."""
    for option, value in options.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise SettingError(f"{option} must be a whole number from {least}, not {value!r}.")


def check_share(option: str, value: object) -> None:
    """Refuse a value that is not a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise SettingError(f"{option} must be a number from 0 to 1, not {value!r}.")


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs {module}. Install it with: pip install "annotrust[{extra}]"'
        ) from error


def _shorten(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."
