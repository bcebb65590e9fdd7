"""Spellings of labels: which are one class, and which look like slips."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Bools, Ints
from annotrust.core.errors import AmbiguousInput, plural, preview
from annotrust.core.ids import locate
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.tables.table import spell
from annotrust.io.read.vocabulary import CODE, MARKERS, codes_among, is_failure

KEEP_APART = "merge_labels=False (--no-merge-labels)"
SEVERAL_TICKS = (
    ({"answer": "multi"}, {"skip_multiple": True}),
    "If annotators may tick several, pass answer='multi' (--answer multi). If these are slips, "
    "skip_multiple=True (--skip-multiple) leaves them out.",
)
"""The ways and the advice of an `AmbiguousInput`."""

_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?")
_INTEGER = re.compile(r"-?(0|[1-9][0-9]*)")
_WHOLE = re.compile(rf"({_INTEGER.pattern})(\.0+|,00?)")
_EXPONENT = re.compile(r"-?[0-9](\.[0-9]+)?e[-+][0-9]{1,2}|-?[0-9]\.[0-9]+e[0-9]")


def class_key(label: Any) -> str:
    """What spellings of one class share, whatever their case, spaces, Unicode form or `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", spell(label)).casefold().split())
    key = key.replace("\N{MINUS SIGN}", "-")
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    return spell(float(key)) if _EXPONENT.fullmatch(key) else key


def is_blank(labels: pd.Series) -> Bools:
    """Which labels are missing, or have nothing but space."""
    return np.array([not spell(label).strip() for label in labels], dtype=bool)


def is_number(key: str) -> bool:
    return bool(_NUMBER.fullmatch(key))


def mapped(labels: pd.Series, options: ReadOptions) -> pd.Series:
    """Apply the caller's `map`, to any spelling of each of its keys."""
    if not options.map:
        return labels
    new = {class_key(old): label for old, label in options.map.items()}
    codes, distinct = pd.factorize(labels.to_numpy(object))
    found = pd.Series(
        [*(new.get(class_key(label), label) for label in distinct), None], dtype=object
    )
    return pd.Series(found.to_numpy()[codes], labels.index, dtype=object)


def is_meant(label: Any, options: ReadOptions) -> bool:
    """Whether the caller has shown a label to be an answer, though it looks like none."""
    keeps_all = options.missing is not None and not all(map(class_key, options.missing or [""]))
    return keeps_all or class_key(label) in map(
        class_key, [*options.map.values(), *options.classes]
    )


def with_agreed_codes(
    answers: pd.DataFrame, options: ReadOptions, codes: Collection[str] = ()
) -> ReadOptions:
    """A code on which annotators agree, as on 99 for "other", is one of the classes."""
    head = answers[:20_000]
    label, distinct = pd.factorize(head["label"].to_numpy(object))
    item, agreed = pd.factorize(head["item"], use_na_sentinel=False)[0], []
    n_others = np.bincount(item)[item] - 1
    for k, key in enumerate(map(class_key, distinct[:200])):
        if CODE.fullmatch(key) and (not codes or key in codes):
            gave = label == k
            echoed = (np.bincount(item, gave)[item] - 1)[gave].sum() / max(n_others[gave].sum(), 1)
            agreed += [key] if echoed > 0.4 + 0.6 * gave.mean() else []
    return replace(options, classes=(*options.classes, *agreed))


def _no_answers(keys: list[Any], options: ReadOptions) -> tuple[list[Any], list[Any]]:
    """Which of these labels the caller has declared to be no answer, and which others are none."""
    named = set(map(class_key, options.missing or ()))
    others = [key for key in keys if key not in named and options.merge_labels]
    usual = [key for key in others if is_failure(key)]
    numbers = [
        key for key in others if key not in (*MARKERS, "skip", "skipped") and key not in usual
    ]
    if numbers and all(map(is_number, numbers)):
        value = {key: float(key.replace(",", ".")) for key in numbers}
        codes = codes_among(value.values(), is_scale=False)
        usual = [key for key in others if key not in value or value[key] in codes]
    declared = [key for key in keys if class_key(key) in named]
    return declared, [key for key in usual if not is_meant(key, options)]


def no_answer_warnings(labels: list[Any], name: str) -> list[str]:
    warning = (
        f'Read {preview(labels)} in {name} as no answer. missing=[] (--missing "") makes it count.'
    )
    return [warning] if labels else []


def locate_classes(labels: Any, classes: pd.Index, *, merge: bool = True) -> Ints:
    """The position of each label among `classes`, or -1. With `merge`, any spelling matches."""
    found = locate(labels, classes)
    if merge and (found < 0).any():
        by_key = {class_key(name): position for position, name in enumerate(classes)}
        loose = np.array([by_key.get(class_key(label), -1) for label in labels])
        return np.where(found < 0, loose, found)
    return found


def merge_spellings(
    labels: pd.Series, name: str, options: ReadOptions, *, counts: Ints | None = None
) -> tuple[Any, list[str]]:
    """A Categorical with one spelling per class, missing where blank; and warnings.

    Each label stands for one answer, or for as many as `counts` says.
    """
    codes, distinct = pd.factorize(labels)
    spellings = list(distinct.tolist())
    keys = _keys(spellings, name, options)
    counts = np.bincount(codes + 1, counts, len(spellings) + 1)[1:]
    groups: dict[Any, list[Any]] = defaultdict(list)
    for k in sorted(range(len(keys)), key=lambda k: (-counts[k], str(spellings[k]))):
        groups[keys[k]].append(spellings[k])
    groups.pop("", None)
    declared, usual = _no_answers(list(groups), options)
    marked = [groups[key][0] for key in usual]
    groups = {key: group for key, group in groups.items() if key not in declared + usual}
    _check_count(list(groups), name, options)

    classes = {key: group[0] for key, group in groups.items()}
    warnings = no_answer_warnings(marked, name)
    if options.merge_labels:
        has_integers = any(_INTEGER.fullmatch(s) for s in spellings if isinstance(s, str))
        classes = {key: _tidy(label, key, has_integers) for key, label in classes.items()}
        if joined := _combinations(classes, name, options):
            count = int(sum(counts[k] for k, key in enumerate(keys) if key in joined))
            warnings.append(f"Left out {plural(count, 'answer')} with several classes ticked.")
            classes = {key: label for key, label in classes.items() if key not in joined}
            groups = {key: groups[key] for key in classes}
        warnings += _merge_warnings(groups, classes) + _slip_warnings(classes, options)
    position = {key: k for k, key in enumerate(classes)}
    recode = np.array([*(position.get(key, -1) for key in keys), -1], dtype=np.int32)
    categories = pd.Index(list(classes.values()), tupleize_cols=False)
    return pd.Categorical.from_codes(recode[codes], categories), warnings


def _keys(spellings: list[Any], name: str, options: ReadOptions) -> list[Any]:
    if len(spellings) > 20 * options.limits.classes:  # Too many to be spellings of few enough.
        _check_count(spellings, name, options)
    if options.merge_labels:
        return [class_key(label) for label in spellings]
    return [label if spell(label).strip() else "" for label in spellings]


def _check_count(classes: list[Any], name: str, options: ReadOptions) -> None:
    problem = (
        f"The labels in {name} look like free text or ids, such as {preview(classes[:3])}: "
        f"there are {plural(len(classes), 'class')}"
    )
    if all(re.fullmatch(r"[-+]?[0-9.,e-]+", str(label)) for label in classes[:100]):
        problem = (
            f'The labels in {name} are numbers, which answer="rating" (--answer rating) takes. As '
            f"classes they are {len(classes):,}"
        )
    options.limits.check("classes", len(classes), problem)


def _tidy(commonest: Any, key: str, has_integers: bool) -> Any:
    if not isinstance(commonest, str):
        return commonest
    return key if has_integers and _INTEGER.fullmatch(key) else commonest.strip()


def _merge_warnings(groups: dict[Any, list[Any]], classes: dict[Any, Any]) -> list[str]:
    merges = [
        f"{preview(others, 3)} as {preview([classes[key]])}"
        for key, group in sorted(groups.items())
        if (others := [label for label in group if label != classes[key]])
    ]
    if not merges:
        return []
    more = f"; and so on for {plural(len(merges) - 5, 'more class')}" if len(merges) > 5 else ""
    return [
        "Merged labels that differ only by case, space, Unicode form or 1 against 1.0: read "
        f"{'; '.join(merges[:5])}{more}. {KEEP_APART} keeps them apart."
    ]


def _combinations(classes: dict[Any, Any], name: str, options: ReadOptions) -> set[Any]:
    """The keys of the labels that join several classes, which are refused unless to be skipped."""
    joined = set()
    for key, label in classes.items():
        parts = {part.strip(" '\"") for part in re.split(r"[|;,#]", key.strip("[]"))}
        listed = key.startswith(("['", '["')) and key.endswith("]")
        is_joined = parts <= classes.keys() or ("|" in key and parts & classes.keys())
        if len(parts) > 1 and (listed or is_joined):
            if not options.skip_multiple:
                raise AmbiguousInput(
                    f"{name}: the label {preview([label])} looks like a multi-select answer. "
                    f"If it is a class of its own, pass {KEEP_APART}.",
                    *SEVERAL_TICKS,
                )
            joined.add(key)
    return joined


def _slip_warnings(classes: dict[Any, Any], options: ReadOptions) -> list[str]:
    """Classes that are kept as they are, but that the user should look at."""
    numbers = set(filter(is_number, classes))
    # Among words, `none` is more often an answer than a gap.
    markers = MARKERS - {"none"} if options.missing is None else ()
    mostly_numbers = len(numbers) > max(len(classes) / 2, 1)
    odd = [
        label
        for key, label in sorted(classes.items())
        if key in markers
        or (key != key.rstrip(".,;:!") and key.rstrip(".,;:!") in classes)
        or (mostly_numbers and key not in numbers)
    ]
    if not odd:
        return []
    return [
        f"Kept {preview(odd)} among the classes, though it may be a slip or mean no answer. "
        "missing= (--missing) names the labels that mean no answer."
    ]
