"""An ambiguity stops the run, with the flags of each reading that proves plausible when tried."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from annotrust.core.errors import AnnotrustError, InputError, QuestionError, plural, preview
from annotrust.io.read import columns
from annotrust.io.read.labels import is_number, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.plain.layout import AmbiguousLayout, Flags, command_line, with_flags
from annotrust.io.read.plain.reader import read_table
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.sides import ID_STEMS, side_columns
from annotrust.io.read.tables.table import Table, spell

MOST_SHOWN = 10
MOST_TRIES = 24
TRIAL_ROWS = 100_000

_NEEDS = (
    "A table needs item, annotator and label, or an item column and a column per annotator. "
    "--item-column, --annotator-column and --label-column name them. For a file per annotator, "
    "pass all the files together."
)


def read_plain(table: Table, options: ReadOptions, *, alone: bool) -> RawAnswers:
    """Read a table in any layout. One that is not `alone` may be an annotator's own."""
    own_file = not alone and bool(table.owner)
    try:
        return read_table(table, options, own_file=own_file)
    except AmbiguousLayout as ambiguity:
        trial = _Trial(replace(table, frame=table.frame[:TRIAL_ROWS]), options, own_file)
        readings = trial.readings(ambiguity.ways, {})
        found = dict(islice(readings, MOST_SHOWN))
        if not found:
            advice = f"Its columns are {preview(table.columns, 30)}. {ambiguity.advice or _NEEDS}"
            raise _refusal(table, ambiguity, f"{ambiguity} {advice}") from None
        ways = "".join(f"\n  {flags}\n      gives {gives}" for flags, gives in found.items())
        ways += "\n  and more like these" * (next(readings, None) is not None)
        scope = f" (tried on the first {TRIAL_ROWS:,} rows)" * (len(table.frame) > TRIAL_ROWS)
        lead = (
            "To read it, add" if len(found) == 1 else "Add the flags of the reading that you mean"
        )
        advice = f" {ambiguity.advice}" if ambiguity.advice else ""
        python = "" if table.from_file else "\nEach flag is a keyword: --item-column is item=."
        raise _refusal(
            table, ambiguity, f"{ambiguity}{advice} {lead}{scope}:{ways}{python}"
        ) from None


def _refusal(table: Table, ambiguity: AmbiguousLayout, problem: str) -> InputError:
    questions = [way["question"] for way in ambiguity.ways if way.keys() == {"question"}]
    if side_columns(table.columns, ID_STEMS, ReadOptions()):
        problem += "\nIf each row compares two items, set answer (--answer) to 'pair'."
    error = table.error(problem)
    return QuestionError(str(error), questions) if questions else error


class _Trial:
    """Tries ways to read a table, and follows the ambiguities that they raise in turn."""

    def __init__(self, table: Table, options: ReadOptions, own_file: bool) -> None:
        self.table, self.options, self.own_file = table, options, own_file
        self.tries = 0
        self.shown: set[str] = set()

    def readings(self, ways: Sequence[Flags], earlier: Flags) -> Iterator[tuple[str, str]]:
        """The flags to type for each plausible reading, and what it gives."""
        for way in (way for k, way in enumerate(ways) if way not in ways[:k]):
            flags = {**earlier, **way}
            flags["ignore"] = (*earlier.get("ignore", ()), *way.get("ignore", ()))
            self.tries += 1
            if self.tries > MOST_TRIES or self._overrides(flags):
                continue
            options = with_flags(self.options, flags)
            table = self.table if flags.get("header", True) else _headless(self.table)
            try:
                gives = _outcome(read_table(table, options, own_file=self.own_file), options)
            except AmbiguousLayout as ambiguity:
                yield from self.readings(ambiguity.ways, flags)
            except AnnotrustError:
                continue
            else:
                if gives and (typed := command_line(flags, self.options)) not in self.shown:
                    self.shown.add(typed)
                    yield typed, gives

    def _overrides(self, flags: Flags) -> bool:
        """Whether these flags would replace columns that the caller named, which adding cannot."""
        trial = with_flags(self.options, flags)
        return any(
            (given := self._names(self.options, part)) and given != self._names(trial, part)
            for part in ("item", "annotators", "label")
        )

    def _names(self, options: ReadOptions, part: str) -> list[str]:
        return [columns.simplify(name) for name in columns.listed(getattr(options, part))]


def _headless(table: Table) -> Table:
    """The table as `header=False` reads it."""
    first = ["" if columns.is_unnamed(c) else table.repeated.get(c, c) for c in table.columns]
    names = [str(k + 1) for k in range(len(first))]
    rows = [pd.DataFrame([first], [0], names), table.frame.set_axis(names, axis=1)]
    return replace(table, frame=pd.concat(rows), repeated={})


def _outcome(raw: RawAnswers, options: ReadOptions) -> str | None:
    """What a reading gives, unless that is absurd."""
    labels, _ = merge_spellings(raw.answers["label"], raw.name, options)
    answers, classes = raw.answers[labels.codes >= 0], sorted(labels.categories, key=str)
    are_ratings = raw.source.format == "wide" and all(is_number(spell(label)) for label in classes)
    if not len(answers) or (len(classes) > max(len(answers) / 2, 9) and not are_ratings):
        return None
    if raw.source.unnamed and answers["item"].is_unique:
        return None
    people = answers["annotator"].unique()
    who = f"{plural(len(people), 'annotator')} ({preview(people, 3)})"
    return (
        f"{plural(len(answers), 'label')} ({preview(classes, 4)}) for "
        f"{plural(answers['item'].nunique(), 'item')} ({preview(answers['item'].unique(), 2)})"
        f", {'unnamed' if raw.source.unnamed else 'from ' + who}"
    )


def refuse_pooled_questions(parts: list[RawAnswers]) -> None:
    """Annotators' own files with a column per question look just like wide tables."""
    tables = [part for part in parts if part.source.format == "wide"]
    if len(tables) < 2:
        return
    cells = pd.concat(part.answers[["item", "annotator"]].drop_duplicates() for part in tables)
    if cells.duplicated().sum() > len(cells) / 4:
        raise QuestionError(
            f"{preview([part.name for part in tables], 3)} fill the same columns "
            f"({preview(cells['annotator'].unique())}) for the same items. If each is one "
            "annotator's work, those columns are questions: choose one with question= "
            "(--question). If they are annotators, and the tables share no ids, give them an "
            "item column.",
            [str(name) for name in cells["annotator"].unique()],
        )
