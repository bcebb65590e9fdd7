"""The one dispatch on the kind of answer."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from annotrust.core.errors import SettingError, check_choice
from annotrust.core.responses import Responses
from annotrust.kinds.base import Kind
from annotrust.kinds.choice.kind import Choice

_OTHERS = {"rating": "Rating", "multi": "Multi", "pair": "Pair", "spans": "SpanKind"}


class _Kinds(Mapping[str, Kind]):
    """Each kind is imported when it is first asked for, since a run needs only one."""

    def __getitem__(self, name: str) -> Kind:
        return DEFAULT if name == DEFAULT.name else _imported(name, _OTHERS[name])

    def __iter__(self) -> Iterator[str]:
        return iter([DEFAULT.name, *_OTHERS])

    def __len__(self) -> int:
        return 1 + len(_OTHERS)


@cache
def _imported(name: str, title: str) -> Kind:
    kind: Kind = getattr(import_module(f"annotrust.kinds.{name}.kind"), title)()
    return kind


DEFAULT = Choice()
KINDS = _Kinds()


def kind_named(answer: str) -> Kind:
    check_choice("answer", answer, KINDS)
    return KINDS[answer]


def kind_of(data: Responses) -> Kind:
    return KINDS[data.answer]


def check_options(kind: Kind, **options: object) -> None:
    """Refuse a keyword that is set, and that only other kinds take."""
    for name, value in options.items():
        if value is not None and name not in kind.options:
            able = " or ".join(
                repr(other.name) for other in KINDS.values() if name in other.options
            )
            raise SettingError(
                f"{name} is not available for answer={kind.name!r}. Leave it out, or set answer "
                f"(--answer) to {able}."
            )
