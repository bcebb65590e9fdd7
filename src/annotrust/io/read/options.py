"""The choices that a caller can make about reading, and the limits on what is read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from annotrust.core.errors import InputError, SettingError, check_choice
from annotrust.core.ids import as_text
from annotrust.core.responses import Responses

Flags = Mapping[str, Any]
"""Changes to `ReadOptions`."""
BESIDE_ANSWERS = ("time", "duration", "confidence", "reason")
"""The options that name a column with something about each answer."""
ITEM_IDS = ("per-batch", "shared")


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Far above real use, so that a wrong or hostile file fails before it fills the memory."""

    cell_size: int = 10_000_000
    json_depth: int = 100
    unpacked_size: int = 2_000_000_000
    classes: int = 10_000

    @classmethod
    def changed(cls, changes: Mapping[str, int] | None) -> Limits:
        if not isinstance(changes, Mapping | None):
            raise SettingError(f'limits must be a dict like {{"classes": 20000}}, not {changes!r}.')
        for name, value in (changes or {}).items():
            check_choice("A limit", name, [limit.name for limit in fields(cls)])
            if not (isinstance(value, Real) and 1 <= float(value) < 2**62):
                raise SettingError(f"The limit {name} must be a number from 1, not {value!r}.")
        return cls(**{name: int(value) for name, value in (changes or {}).items()})

    def check(self, name: str, found: int, problem: str) -> None:
        """Refuse what is over a limit. `problem` says what was found, and where."""
        if found > getattr(self, name):
            raise self.refusal(name, problem)

    def refusal(self, name: str, problem: str) -> InputError:
        return InputError(
            f"{problem}, over the {name} limit of {getattr(self, name):,}. If that is as intended, "
            f"raise the limit (--limit {name}=N, or limits={{{name!r}: N}})."
        )


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `annotrust.read` that readers need."""

    answer: str | None = None
    format: str | None = None
    question: str | None = None
    item: Any = None
    """A name, or a tuple of several; likewise `label`."""
    annotators: tuple[Any, ...] = ()
    """The annotator column of a long table, or the annotators' columns of a wide one."""
    named: bool = True
    """Whether the table may say who gave each label."""
    annotator_like: str | None = None
    """The name of one annotator's file, sheet or folder, which shows the level of the others'."""
    item_ids: str | None = None
    """Whether an id is `shared`, and means one item everywhere, or holds only `per-batch`."""
    batch: str | None = None
    """The name of the batch that the ids hold within."""
    label: Any = None
    time: Any = None
    duration: Any = None
    confidence: Any = None
    reason: Any = None
    ignore: tuple[Any, ...] = ()
    header: bool = True
    missing: tuple[Any, ...] | None = None
    """More labels that mean no answer. With none or only a blank, the usual ones are answers."""
    map: Mapping[Any, Any] = field(default_factory=dict)
    """What to read in the place of some labels."""
    text: str | Literal[False] | None = None
    text_pair: str | None = None
    guess_text: bool = True
    """Whether to look among an export's fields for one that holds the text."""
    order: tuple[Any, ...] = ()
    """The steps of a scale, from lowest to highest."""
    separator: str | None = None
    """What stands between the classes of a multi-select answer."""
    skip_multiple: bool = False
    """Whether to leave out the answers with several classes, where one is expected."""
    left: Any = None
    right: Any = None
    """The columns of the two items of a comparison."""
    prompt: Any = None
    """The columns that say what the two were compared on. With False, a pair is one unit."""
    start_column: str | None = None
    end_column: str | None = None
    offsets: str | None = None
    """The columns of a span's offsets, and how those count."""
    images: str | None = None
    """The folder of the items' pictures."""
    classes: tuple[Any, ...] = ()
    """Labels that are known to be answers, as a model's classes are."""
    earlier: Responses | None = None
    """The answers that these are to be added to, whose names the paths may have."""
    folders: tuple[tuple[str, ...], ...] = ()
    """The routes to the folders and archives that were named, whose files are sorted by name."""
    besides: frozenset[tuple[str, ...]] = frozenset()
    """The routes to the files of items, gold and the like, which may lie in those."""
    n_rows: int | None = None
    """In a trial, how many rows of each table are read."""
    merge_labels: bool = True
    encoding: str | None = None
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if self.item_ids is not None:
            check_choice("item_ids", self.item_ids, ITEM_IDS)
        if self.batch is not None and not (isinstance(self.batch, str) and self.batch.strip("/ ")):
            raise SettingError(f"batch must be a name such as 'week2', not {self.batch!r}.")

    @property
    def known_annotators(self) -> set[str]:
        return set() if self.earlier is None else {*as_text(self.earlier.annotators)}


def refuse_columns(options: ReadOptions, format: str | None, but: Collection[str] = ()) -> None:
    """Refuse by name what only plain tables have, for a format that has fixed places for it."""
    parts = ("item", "annotators", "label", *BESIDE_ANSWERS, "start_column", "end_column")
    given = [
        f"--{part.removesuffix('s').removesuffix('_column')}-column"
        for part in parts
        if part not in but and getattr(options, part)
    ]
    if given := given + ["--no-annotator"] * (not options.named):
        raise SettingError(
            f"{', '.join(given)} cannot be used with the format {format!r}. Leave it out."
        )
