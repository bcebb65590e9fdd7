"""When input is ambiguous: the flags that read it, each with what its run gives."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from annotrust.core.errors import AmbiguousInput, AnnotrustError, plural, preview
from annotrust.core.responses import Responses
from annotrust.io.read.columns import listed, simplify
from annotrust.io.read.once import sharing_work
from annotrust.io.read.options import Flags, ReadOptions
from annotrust.io.read.tables.loading import CUT

MOST_OFFERS, MOST_TRIES, TRIAL_ROWS = 3, 14, 200_000
_SINGLE = {
    "answer": "--answer",
    "format": "--format",
    "question": "--question",
    "offsets": "--offsets",
    "annotator_like": "--annotator-like",
    "item_ids": "--item-ids",
    "batch": "--batch",
}
_REPEATED = {
    "item": "--item-column",
    "annotators": "--annotator-column",
    "label": "--label-column",
    "ignore": "--ignore-column",
}
_SWITCHES = {"header": "--no-header", "named": "--no-annotator", "skip_multiple": "--skip-multiple"}


def with_offers(
    error: AmbiguousInput, options: ReadOptions, run: Callable[[ReadOptions], Responses]
) -> AmbiguousInput:
    """The error with those of its ways that `run` can read, or else with its advice."""
    tried, failures = list[list[str]](), list[str]()

    def offers(ways: Sequence[Flags], before: ReadOptions) -> Iterator[tuple[list[str], Responses]]:
        """A way may lead to a further ambiguity, whose ways are followed in turn."""
        for way in ways:
            own = replace(before, **{**way, "ignore": (*before.ignore, *way.get("ignore", ()))})
            flags = _typed(own, options)
            if not flags or flags in tried or len(tried) >= MOST_TRIES:
                continue
            tried.append(flags)
            try:
                data = run(replace(own, n_rows=TRIAL_ROWS))
            except AmbiguousInput as further:
                room = MOST_OFFERS if len(ways) == 1 else MOST_OFFERS - 1
                yield from islice(
                    offers([w for w in further.ways if "skip_multiple" not in w], own), room
                )
            except AnnotrustError as failure:
                failures.append(f" With {shlex.join(flags)}, the next fault is: {failure}")
            else:
                if _is_plausible(data):
                    yield flags, data

    with sharing_work(error):
        found = list(islice(offers(error.ways, options), MOST_OFFERS))
    message = f"{error} {error.advice}".rstrip()
    if not found:
        return AmbiguousInput(message + "".join(failures[:1]) + error.last_resort, error.ways)
    lead = "To read it, add" if len(found) == 1 else "Add the flags of the reading that you mean"
    if any(CUT in data.warnings for _, data in found):
        lead += f" (tried on the first {TRIAL_ROWS:,} rows)"
    shown = [(flags, _outcome(d), d.take(np.arange(len(d))[:3]).to_frame()) for flags, d in found]
    lines = "".join(f"\n  {shlex.join(flags)}\n      gives {gives}" for flags, gives, _ in shown)
    offered = AmbiguousInput(f"{message} {lead}:{lines}", error.ways)
    offered.problem, offered.offers, offered.last_resort = message, shown, error.last_resort
    return offered


def _typed(options: ReadOptions, given: ReadOptions) -> list[str]:
    """The flags to add to those `given`. There are none if adding cannot lead to these options."""
    if options.annotators and not options.named:
        return []
    typed = []
    for part, flag in _SINGLE.items():  # The last of these counts.
        if (value := getattr(options, part)) != getattr(given, part):
            typed += [flag, str(value)]
    for part, flag in _REPEATED.items():
        before, names = (listed(getattr(own, part)) for own in (given, options))
        if [*map(simplify, before)] != [*map(simplify, names[: len(before)])]:
            return []
        # A name matches whatever its spaces are, so a line break need not be typed.
        typed += [word for c in names[len(before) :] for word in (flag, " ".join(str(c).split()))]
    return typed + [
        f for part, f in _SWITCHES.items() if getattr(options, part) != getattr(given, part)
    ]


def _is_plausible(data: Responses) -> bool:
    is_prose = data.PICKS_CLASSES and data.n_classes > max(len(data) / 2, 9)
    return not (is_prose or (data.source.unnamed and data.n_items == len(data)))


def _outcome(data: Responses) -> str:
    who = f"by {plural(data.n_annotators, 'annotator')} ({preview(data.annotators, 3)})"
    classes = f", with the labels {preview(data.classes, 4)}" * bool(data.n_classes)
    return (
        f"{plural(len(data), 'annotation')} of {plural(data.n_items, 'item')} "
        f"({preview(data.items, 2)}) {'by nobody named' if data.source.unnamed else who}{classes}"
    )
