"""`Editor`: the part of the review page that depends on what an answer is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, TypeVar

from markupsafe import Markup

from annotrust.analysis.measure import Measure
from annotrust.core.arrays import Array, Ints
from annotrust.core.ids import as_text
from annotrust.io.read.labels import class_key
from annotrust.report.fields import cell_text
from annotrust.report.review.content import Content, content_of, opinion_columns
from annotrust.report.templating import template
from annotrust.report.votes import Votes, tallies

M = TypeVar("M", bound=Measure[Any, Any])

DIGITS, LETTERS = "1234567890", "abcdefghijklmnopqrtvwxyz"  # S skips and U undoes.
LETTERS_FOR_NUMBERS, NONE_KEY = "abcdefghi", "n"


@dataclass(frozen=True, eq=False, repr=False)
class Editor(Generic[M]):
    """The editor for one class. A kind overrides whatever its rulings need.

    The `script` defines `editorFor(page)`, whose contract is at the top of `review.js`.
    """

    script: ClassVar[str] = "one_class.js"
    styles: ClassVar[tuple[str, ...]] = ()
    none: ClassVar[str | None] = None
    """How a ruling without any parts is written, if it can have none. It gets a button."""
    hint: ClassVar[str] = ""
    """How to use it, where the buttons do not show that."""
    entry: ClassVar[Literal["", "number", "text"]] = ""
    """What is typed, if that is the ruling itself and not a search among the classes."""

    measure: M

    @cached_property
    def classes(self) -> list[str]:
        """Each gets a button."""
        return list(as_text(self.measure.data.classes))

    @property
    def choices(self) -> list[str]:
        """The workbook's drop-down."""
        return [] if self.none else self.classes

    @cached_property
    def keys(self) -> list[str]:
        """The key of each button. There are none where a ruling is typed."""
        if self.entry:
            return []
        extra, own = [NONE_KEY] if self.none else [], [name.lower() for name in self.classes]
        if len(set(own) & set(DIGITS + LETTERS) - set(extra)) == len(own):
            return own + extra
        # Nobody should have to press 1 for a class that is called 0, or J for one called 10.
        has_numbers = any(name.lstrip("+-")[:1].isdigit() for name in own)
        keys = LETTERS_FOR_NUMBERS if has_numbers else DIGITS
        return [*keys[: len(own)], *extra] if len(own) <= len(keys) else []

    @property
    def placeholder(self) -> str:
        """What the field to type in says. Without one, there is no field."""
        return "" if self.keys else "Type a class, then press Enter"

    @property
    def is_searched(self) -> bool:
        """Whether a class is found by typing."""
        return not (self.keys or self.entry)

    def hidden(self, columns: Iterable[str]) -> list[str]:
        """The columns that a sampled row hides until it is ruled, as it does the votes."""
        return [name for name in columns if name in self._opinion_columns]

    @cached_property
    def _opinion_columns(self) -> list[str]:
        return opinion_columns(self.measure, self.are_answers, self.gives_away)

    def values(self, answers: Array) -> list[Any]:
        """Answers in the form of gold, as the script holds them."""
        return [cell_text(answer) for answer in self.measure.data.spell(answers)]

    def settings(self, units: Ints) -> dict[str, Any]:
        """Whatever else the script must know."""
        return {}

    def content(self, cells: Mapping[str, str]) -> Content:
        """What there is to read in a row of the sheet."""
        return content_of(cells)

    def are_answers(self, cells: Iterable[str]) -> bool:
        """Whether a column with these cells could be somebody's answers."""
        return set(map(class_key, cells)) <= set(map(class_key, self.classes))

    def gives_away(self, cells: Sequence[str], units: Ints) -> bool:
        """Whether a column that is no plain answer all but tells those of these units."""
        return False

    def votes(self, units: Ints) -> Iterator[list[Votes]]:
        return tallies(self.measure.data.by_unit(), units)

    def opinions(self, units: Ints) -> Iterator[Markup]:
        """Each unit's suggestion and votes."""
        macros: Any = template("votes.html").module
        suggestions = map(cell_text, self.measure.suggestions(units))
        return map(macros.tally, suggestions, self.votes(units))
