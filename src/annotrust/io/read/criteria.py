"""Files whose paths name their question, as `gpt_fluency.csv` and `style/ann.csv` do."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

import pandas as pd

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.core.ids import as_text
from annotrust.io.read.columns import words
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import RawAnswers

_CRITERIA = (
    "accuracy adequacy clarity coherence completeness complexity conciseness consistency "
    "correctness creativity difficulty emotion factuality faithfulness fluency formality grammar "
    "grammaticality groundedness hallucination harmfulness harmlessness helpfulness honesty humor "
    "informativeness intent irony naturalness offensiveness politeness quality readability "
    "relevance safety sarcasm sentiment severity stance style tone topic toxicity truthfulness "
    "urgency usefulness verbosity"
)
CRITERIA = frozenset(_CRITERIA.split())
"""What answers are often about, and no annotator is called."""


def of_one_question(parts: list[RawAnswers], options: ReadOptions) -> list[RawAnswers]:
    """The parts that are about the chosen question. Two on the same items are never pooled."""
    if any(part.source.question for part in parts):
        return parts
    wanted = {*words(options.question or "")}
    if wanted and (chosen := [part for part in parts if wanted <= _words_of(part)]):
        return _only(chosen, parts, options)
    if options.item_ids is not None:
        return parts
    listed = [(_words_of(part) & CRITERIA, part.answers["item"]) for part in parts]
    before = _asked_before(options)
    if options.earlier is not None and len(before) == 1:
        listed.append((before, options.earlier.items.to_series()))
    if len(listed := [own for own in listed if own[0]]) < 2:
        return parts
    items = defaultdict[str, set[str]](set)
    for criteria, ids in listed if not set.intersection(*(own for own, _ in listed)) else ():
        items[" ".join(sorted(criteria))].update(as_text(pd.Index(ids.unique())))
    if len(before) > 1 or len({*chain(*items.values())}) == sum(map(len, items.values())):
        return parts
    raise AmbiguousInput(
        f"By their names, the files answer several questions: {preview(sorted(items))}.",
        [*({"question": q} for q in sorted(items) if not before), {"item_ids": "shared"}],
        "Each question is aggregated by itself. If they are one, their ids are shared.",
    )


def criteria_of(parts: list[RawAnswers]) -> list[str]:
    """The questions that the paths name."""
    return sorted({" ".join(sorted(_words_of(part) & CRITERIA)) for part in parts} - {""})


def _only(
    chosen: list[RawAnswers], parts: list[RawAnswers], options: ReadOptions
) -> list[RawAnswers]:
    """A file of the same batch that names no question is about the chosen one too."""
    batches, kept, left = {part.batch for part in chosen}, [], []
    for part in parts:
        if part in chosen or (part.batch in batches and not criteria_of([part])):
            kept.append(replace(part, source=replace(part.source, question=options.question)))
        elif not criteria_of([part]):
            left.append(part.name)
    warning = f"Left out {preview(left)}, since {options.question!r} is not in the path."
    return [replace(kept[0], warnings=[*kept[0].warnings, *[warning] * bool(left)]), *kept[1:]]


def _words_of(part: RawAnswers) -> set[str]:
    return {*words(" ".join([*part.route, part.batch]))}


def _asked_before(options: ReadOptions) -> set[str]:
    """The criteria in the project's question, or else in the names of its annotators."""
    question = None if options.earlier is None else options.earlier.source.question
    return {*CRITERIA.intersection(words(question or " ".join(options.known_annotators)))}
