"""Multi-select answers as people write them, to ticks per class."""

import ast
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy

from annotrust.core import ids
from annotrust.core.arrays import Ints, row_codes
from annotrust.core.encoding import Repeats, encode_responses, sort_responses
from annotrust.core.errors import InputError, SettingError, plural, preview
from annotrust.core.selections import NONE, UNKNOWN, Selections
from annotrust.io.read.labels import class_key, mapped, merge_spellings
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.raw import EMPTY, RawAnswers
from annotrust.io.read.tables.table import spell

MAX_CELLS = 2**28
"""Answers times classes."""
FEW_ITEMS = 10
"""On fewer items, annotators may have no class in common by chance."""


def to_selections(raw: RawAnswers, options: ReadOptions, repeats: Repeats) -> Selections:
    """A set of classes per answer. Each label is a tuple, or text to split."""
    codes, sets = parse_sets(raw.answers["label"], options)
    written = mapped(pd.Series([name for names in sets for name in names], dtype=object), options)
    owner = np.repeat(np.arange(len(sets)), [len(names) for names in sets])
    counts = np.bincount(codes[codes >= 0], minlength=len(sets))[owner]
    labels, warnings = merge_spellings(written, raw.name, options, counts=counts)
    label, classes = ids.encode(labels, "label")
    # A set of nothing but words for no answer is none, and does not say that no class applies.
    is_void = np.isin(np.arange(len(sets)), np.setdiff1d(owner, owner[label >= 0]))
    is_given = ~np.append(is_void, True)[codes]
    answers, codes = raw.answers[is_given], codes[is_given]
    if len(answers) * len(classes) > MAX_CELLS:
        raise InputError(
            f"{raw.name}: {plural(len(answers), 'answer')} over {plural(len(classes), 'class')} "
            f"are more than the {MAX_CELLS:,} cells that fit. Aggregate fewer classes at a time."
        )
    table = np.zeros((len(sets), len(classes)), dtype=bool)
    table[owner[label >= 0], label[label >= 0]] = True
    data = encode_responses(
        Selections,
        answers,
        ticks=table[codes],
        classes=classes,
        skipped={EMPTY: len(raw.answers) - len(answers)},
        warnings=tuple(warnings),
    )
    data = replace(data, gold=np.full((data.n_items, len(classes)), UNKNOWN, dtype=np.int8))
    return sort_responses(data, row_codes(table)[codes], repeats)


def refuse_silent_teams(data: Selections) -> None:
    """Teams that have classes of their own may have listed only the items that they ticked."""
    if not data.ticks.any(axis=1).all():
        return
    row, label = data.picks
    size = data.n_annotators + data.n_classes
    links = np.ones(len(row)), (data.annotator[row], data.n_annotators + label)
    graph = scipy.sparse.csr_array(links, (size, size))
    n_teams, team = scipy.sparse.csgraph.connected_components(graph, directed=False)
    cells = np.ones(len(data)), (data.item, team[data.annotator])
    listed = scipy.sparse.csr_array(cells, (data.n_items, n_teams)).sign()
    n_shared = (listed.sum(axis=1) > 1) @ listed
    teams = np.flatnonzero(n_shared >= FEW_ITEMS)
    if (
        len(teams) > 1
        and np.isin(listed[:, teams].sum(axis=1), range(1, len(teams))).sum() >= FEW_ITEMS
    ):
        classes = data.classes[[np.argmax(team[data.n_annotators :] == k) for k in teams]]
        raise InputError(
            f"{preview(classes, 3)} each have annotators of their own, and no answer is {NONE}. So "
            "an item that a team does not list may be unseen, or have none of its classes. Add "
            f"{NONE} wherever someone ticked nothing, or aggregate each team's work by itself."
        )


def parse_sets(
    labels: pd.Series, options: ReadOptions, classes: Collection[Any] = ()
) -> tuple[Ints, list[tuple[Any, ...]]]:
    """A code per label, -1 where it is blank, and the classes that each code stands for."""
    codes, distinct = pd.factorize(labels.to_numpy(object))
    cells = [_listed(cell) for cell in distinct]
    texts = [cell for cell in cells if isinstance(cell, str)]
    whole = {class_key(name) for name in classes}
    separator = _separator(texts, whole, options)
    inseparable = (
        _inseparable(texts, classes) if separator == "," and not options.separator else set()
    )

    def split(cell: Any) -> tuple[Any, ...]:
        if not isinstance(cell, tuple):
            is_joined = separator and isinstance(cell, str) and class_key(cell) not in whole
            cell = _parts(cell, str(separator), inseparable) if is_joined else [cell]
        return tuple(name for name in cell if class_key(name) not in ("", NONE))

    is_blank = np.array([*(not isinstance(c, tuple) and not class_key(c) for c in cells), True])
    return np.where(is_blank[codes], -1, codes), [split(cell) for cell in cells]


def _parts(text: str, separator: str, inseparable: set[tuple[str, str]]) -> list[str]:
    first, *others = pieces = text.split(separator)
    parts = [first]
    for before, piece in zip(pieces, others, strict=False):
        if (class_key(before), class_key(piece)) in inseparable:
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return [part.strip() for part in parts]


def _inseparable(texts: list[str], classes: Collection[Any]) -> set[tuple[str, str]]:
    """Parts that only ever occur together and in one order are one option with a comma in it."""
    lists = [
        [class_key(part) for part in str(text).split(",")] for text in classes if len(classes)
    ] or [[class_key(part) for part in text.split(",")] for text in texts]
    alone, pairs = Counter(chain(*lists)), Counter(chain(*map(pairwise, lists)))
    return {
        (a, b)
        for (a, b), n in pairs.items()
        if alone[a] == alone[b] == n and (n > 1 or len(classes))
    }


def _listed(cell: Any) -> Any:
    """A tuple for the text of a list, as JSON or Python writes it. Anything else stays."""
    if isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in ("[]", "()"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(names := ast.literal_eval(cell.strip()), list | tuple):
                return tuple(map(spell, names))
    return cell


def _separator(texts: list[str], whole: set[str], options: ReadOptions) -> str | None:
    """A bar or a semicolon. A comma only if its parts recur, since names have commas too."""
    if options.separator is not None:
        if not (isinstance(options.separator, str) and options.separator):
            raise SettingError(f"separator must be some text, not {options.separator!r}.")
        return options.separator
    texts = [text for text in texts if class_key(text) not in whole]
    if found := next((mark for mark in "|;" if any(mark in text for text in texts)), None):
        return found
    alone = whole | {class_key(text) for text in texts}
    parts = (class_key(part) for text in texts if "," in text for part in text.split(","))
    if any(part in alone for part in parts):
        return ","
    # Survey tools join codes with spaces. Words may be the parts of one name.
    codes = [text.split() for text in texts if " " in text.strip()]
    return (
        " " if codes and all(word.isdecimal() or word in alone for word in chain(*codes)) else None
    )
