"""`Kind`, which is all that depends on what an answer is, and the one dispatch on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import pandas as pd

from annotrust.analysis.measure import Measure
from annotrust.analysis.outcome import Outcome
from annotrust.analysis.routing.by_loss import plan_by_loss
from annotrust.analysis.routing.terms import Terms
from annotrust.core.errors import SettingError, check_choice, check_share
from annotrust.core.fit import BaseFit
from annotrust.core.responses import Responses
from annotrust.core.thresholds import Thresholds
from annotrust.io.read.codec import Codec
from annotrust.io.write.atomic import Writer
from annotrust.methods.frames.base import BaseMethod
from annotrust.report.headline import terminal_lines
from annotrust.report.review.editor import Editor
from annotrust.report.shell import Page

NAMES = ("choice", "rating", "multi", "pair", "spans", "text", "boxes")
"""Each is a package in `annotrust.kinds`, whose module `kind` has a `KIND`."""
DEFAULT = NAMES[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class Kind:
    codec: Codec[Any]
    methods: Mapping[str, type[BaseMethod]]
    """The kind's methods by name. One of them is `auto`."""
    fit: type[BaseFit]
    result: type[Outcome]
    """The class of its results, which names the kind's measure and its auditor."""
    page: Callable[[Any], Page]

    describe: Callable[[Mapping[str, Any]], dict[str, str]] = lambda summary: {}
    """More lines for the terminal, by topics of at most 10 letters."""
    editor: Callable[[Any], Editor[Any]] = Editor
    """A function from a measure to the way of ruling on the review page."""
    route: Callable[[Any, Terms], pd.DataFrame] = plan_by_loss
    exports: Mapping[str, Callable[..., dict[str, Writer]]] = field(default_factory=dict)
    """For each tool, a function from a result to the writers of that tool's files."""
    usual_methods: Sequence[str] = ()
    """The methods that `compare` runs, if not all."""

    @property
    def name(self) -> str:
        return self.codec.data_type.answer

    @property
    def measure(self) -> type[Measure[Any, Any]]:
        return self.result.measure_type

    def lines(self, summary: Mapping[str, Any]) -> dict[str, str]:
        """What the terminal says of a result, by topic."""
        values = summary["agreement"]
        agreement = ", ".join(
            f"{title} {'undefined' if values[name] is None else f'{values[name]:.2f}'}"
            for name, title in list(self.measure.coefficients.items())[:2]
        )
        quality = terminal_lines(summary, self.measure.figure, self.codec.data_type.UNIT)
        return {"Agreement": agreement, **self.describe(summary), **quality}

    def thresholds(self, target: float | None, min_accuracy: float | None) -> Thresholds:
        if min_accuracy is not None:
            check_share("min_accuracy", min_accuracy)
        if target is not None:
            self.measure.figure.check_target(target)
        return Thresholds(target=target, min_accuracy=min_accuracy)

    def check_options(self, **options: object) -> None:
        """Refuse a keyword that is set, and that only other kinds take."""
        for name, value in options.items():
            if value is not None and name not in self.codec.options:
                able = [repr(kind.name) for kind in KINDS.values() if name in kind.codec.options]
                raise SettingError(
                    f"{name} is not available for answer={self.name!r}. Leave it out, or set "
                    f"answer (--answer) to {' or '.join(able)}."
                )


class _Kinds(Mapping[str, Kind]):
    """Each kind is imported when it is first asked for, since a run needs only one."""

    def __getitem__(self, name: str) -> Kind:
        if name not in NAMES:
            raise KeyError(name)
        kind: Kind = import_module(f"annotrust.kinds.{name}.kind").KIND
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


KINDS = _Kinds()


def kind_named(answer: str | None) -> Kind:
    check_choice("answer", answer := DEFAULT if answer is None else answer, NAMES)
    return KINDS[answer]


def kind_of(data: Responses) -> Kind:
    return KINDS[data.answer]
