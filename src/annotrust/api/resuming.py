"""Going on from a stored result: with another batch, or with other answers in its place."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from annotrust.analysis.review import unit_names
from annotrust.core.batches import Batches
from annotrust.core.checksums import by_reading, overlap, sketch
from annotrust.core.errors import AnnotrustError, InputError, plural, preview
from annotrust.core.ids import as_text, locate
from annotrust.core.responses import R, Responses
from annotrust.core.rulings import SAMPLE, Rulings
from annotrust.core.thresholds import Thresholds
from annotrust.io.read.batches import (
    differing_texts,
    joined,
    with_gold_from,
)
from annotrust.io.read.id_scopes import batches_with, ids_of, only_batch
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.roster import with_roster
from annotrust.io.read.tables.loading import paths_in
from annotrust.pipeline.jobs import Job
from annotrust.pipeline.reading import (
    ONLY_WHILE_READING,
    OTHER_SOURCES,
    read_batch,
    read_options,
    remembered,
    with_sheets,
)
from annotrust.pipeline.results import Result, as_result, load_result
from annotrust.registry import kind_of
from annotrust.store.folder import ledger_of
from annotrust.store.ledger import LEDGER_FILE, as_sheets, units_in, with_time

ONLY_FOR_ANSWERS = (*ONLY_WHILE_READING, "repeats")
FEW_SHARED = 0.1
"""Data that has a smaller share of a project's items than this is not that project's."""


def as_given(data: R) -> R:
    """The data of a result as it was before its sheets and its fit."""
    rulings = data.rulings
    if rulings.given_gold is None:
        has_gold = data.has_gold & ~data.is_ruled
    else:
        has_gold = data.among(rulings.given_gold)
    passing = {*rulings.warnings, *data.batches.warnings}
    warnings = tuple(text for text in data.warnings if text not in passing)
    gold = data.with_gold_of(has_gold).unit_gold.copy()
    if len(rulings.overruled):
        gold[data.locate_units(rulings.overruled)] = rulings.overruled_gold
    return replace(data.with_gold(gold), rulings=Rulings(), warnings=warnings)


def with_batch(earlier: Result, annotations: Any, options: dict[str, Any]) -> Any:
    """The data of a result as it was given, with any further answers, content and gold."""
    data, codec = as_given(earlier.data), kind_of(earlier.data).codec
    keywords = codec.options_for(data.classes) | dict(data.read_with) | options
    sources = {name: keywords.pop(name, None) for name in OTHER_SOURCES}
    gold, roster = sources.pop("gold"), sources.pop("annotators")
    repeats, merge = keywords.get("repeats", "distinct"), keywords.get("merge_labels", True)
    how = read_options(**keywords)
    if "repeats" in options and annotations is None:
        raise InputError("The repeats option is the rule for a batch. Name that batch's file too.")
    if "order" in options:
        read_with = {**data.read_with, **remembered({"order": options["order"]})}
        data = codec.resumed(replace(data, read_with=read_with), how)
    if annotations is not None or any(source is not None for source in sources.values()):
        is_read = annotations is None or isinstance(annotations, Responses)
        reading = {k: v for k, v in keywords.items() if not is_read or k not in ONLY_FOR_ANSWERS}
        if (answer := reading.pop("answer", None)) not in (None, data.answer):
            raise InputError(f"The project has answer={data.answer!r}, not {answer!r}.")
        sources["gold"] = None if gold is None else False
        batch = read_batch(annotations, None, {"answer": data.answer, **reading, **sources}, data)
        batch = codec.resumed(batch, how) if isinstance(annotations, Responses) else batch
        name = preview([Path(path).name for path in batch.paths[:1]]) or "the batch"
        both = joined(
            data, batch, name, repeats, merge=merge, anew=options.get("repeats") == "last"
        )
        data = with_gold_from(both, batch, merge=merge)
        if len(batch) and (own := only_batch(batch)) is not None:  # Its gold has the batch's ids.
            how = replace(how, batch=own)
        elif len(batch) and not batch.source.id_prefixes:
            how = replace(how, item_ids="shared", batch=None)
    data = codec.with_content_checked(codec.resumed(data, how), how)
    if earlier.prior is not None:
        data = codec.adopt(data, earlier.prior.classes)
    if roster is not None:
        data = replace(with_roster(data, roster, how), paths=(*data.paths, *paths_in(roster)))
    if gold is not None and gold is not False:
        given = replace(codec.with_gold(data, gold, how), paths=(*data.paths, *paths_in(gold)))
        data = with_gold_from(given, data, merge=merge)
    return _with_arrivals(data, earlier.data, earlier.origin.folder)


def with_ledger(data: R, folder: Path | None, sheets: list[Any], reviewer: str | None = None) -> R:
    """Add the rulings of a folder, and then those of `sheets`, which are entered now."""
    ledger = [] if folder is None else as_sheets(ledger_of(folder), folder)
    data = with_sheets(data, [*ledger, *sheets], reviewer)
    if data.rulings.log.empty:
        return data
    return replace(data, rulings=replace(data.rulings, log=with_time(data.rulings.log)))


def refit(earlier: Result, data: Responses, **settings: Any) -> Any:
    """Fit as `earlier` was fitted. A prediction is made again with the same model."""
    model, kind = earlier.model, kind_of(data)
    thresholds = kind.thresholds(**vars(earlier.thresholds) | settings)
    if earlier.fit.is_prediction:
        return replace(model.predict(data), thresholds=thresholds)
    if model.earlier_record is not None and earlier.prior is None:
        data = data.with_warnings(
            "The first fit built on a prior that the folder lacks. This one does not."
        )
    return as_result(
        *Job(kind, data).run(model.method, earlier.prior, model.seed), thresholds, earlier.prior
    )


def in_place_of_earlier(
    data: R, folder: Path, *, keeps_gold: bool
) -> tuple[R, Thresholds, list[str]]:
    """Answers that take the place of a folder's, with its gold; its thresholds; and remarks."""
    ledger, earlier, thresholds = ledger_of(folder), None, Thresholds()
    with suppress(AnnotrustError):
        stored = load_result(folder)
        earlier, thresholds = as_given(stored.data), stored.thresholds
    ruled = ledger[ledger["ruling"] != ""] if len(ledger) else ledger
    sign = None if earlier is None else _sign_of_another_job(data, earlier)
    if len(ruled) and sign:
        raise InputError(
            f"{folder} has {plural(len(ruled), 'ruling')} for what looks like another job: {sign}. "
            f"For more of the same job, use add. For a new job, write somewhere else (--out), or "
            "set these rulings aside (--fresh)."
        )
    remarks = []
    if len(ruled):
        count = plural(len(set(units_in(ruled))), data.UNIT)
        remarks.append(f"Kept the rulings on {count} that {folder / LEDGER_FILE} has.")
    if earlier is None or sign:
        return data, Thresholds(), remarks
    if len(ruled) or (keeps_gold and earlier.has_gold.any()):
        _refuse_renamed(data, earlier, folder)
        data = data.in_units_of(earlier)
    if gone := earlier.n_items - _n_shared(earlier, data):
        remarks.append(f"These answers lack {plural(gone, 'item')} that the earlier run had.")
    elif len(data) < len(earlier):
        remarks.append(f"These {len(data):,} answers replace the earlier {len(earlier):,}.")
    if len(earlier.roster):
        data = replace(data, roster=earlier.roster.updated(data.roster))
    if keeps_gold and earlier.has_gold.any():
        codec, merge = kind_of(data).codec, data.read_with.get("merge_labels", True)
        same_scale = codec.resumed(earlier, read_options(**codec.options_for(data.classes)))
        data = with_gold_from(data, same_scale, merge=merge)
        count = plural(int(data.has_gold.sum()), data.UNIT)
        remarks.append(f"Kept the earlier gold for {count}. gold=False (--no-gold) leaves it out.")
    return _with_arrivals(data, earlier, folder), thresholds, remarks


def _refuse_renamed(data: Responses, earlier: Responses, folder: Path) -> None:
    if not data.source.id_prefixes:
        return
    gone = ids_of(earlier).difference(ids_of(data))
    if batches_with(gone, data):
        raise InputError(
            f"{folder} has known answers, which items such as {gone[0]} would lose under their "
            "batch's name. Use add, or write somewhere else (--out)."
        )


def _with_arrivals(data: R, earlier: Responses, folder: Path | None) -> R:
    """Record in the data which units came after those of `earlier`."""
    present = earlier.unit_ids(np.arange(earlier.n_units))
    arrivals = ("units", "ends", "n_classes")
    batches = replace(data.batches, **{name: getattr(earlier.batches, name) for name in arrivals})
    if not len(batches.ends):
        batches = batches.with_batch(present, earlier.n_used_classes)
    is_new = ~data.among(present)
    # Units that were dropped and come back keep their places only if they were sampled in them.
    returning = np.flatnonzero(is_new & data.among(batches.units))
    if len(returning) and folder is not None and len(ledger := ledger_of(folder)):
        drawn = units_in(ledger[ledger["purpose"] == SAMPLE])
        is_new[returning] = not as_text(unit_names(data, returning)).isin(drawn).any()
    if is_new.any() or data.n_used_classes > batches.n_classes[-1]:
        batches = batches.with_batch(data.unit_ids(is_new), data.n_used_classes)
    elif len(batches.ends) == 1 and len(batches.units) == data.n_units:
        batches = replace(batches, **{name: getattr(Batches(), name) for name in arrivals})
    return replace(data, batches=batches)


def _sign_of_another_job(data: Responses, earlier: Responses) -> str | None:
    questions = earlier.source.question, data.source.question
    differing, n_texts = differing_texts(data, earlier)
    is_picked = len(data.picks[0]) and len(earlier.picks[0])
    if data.answer != earlier.answer:
        return f"its answer is {earlier.answer!r}, not {data.answer!r}"
    if all(questions) and len(set(questions)) > 1:
        return f"its question is {preview(questions[:1])}, not {preview(questions[1:])}"
    if _n_shared(earlier, data) < FEW_SHARED * min(earlier.n_items, data.n_items):
        return f"its items are {preview(earlier.items, 3)}, and these are {preview(data.items, 3)}"
    if len(differing) > n_texts / 2:
        return f"its items have other texts, such as {preview(differing, 3)}"
    if is_picked and (locate_classes(data.classes, earlier.classes) < 0).all():
        return f"its classes are {preview(earlier.classes)}, and these are {preview(data.classes)}"
    if overlap(by_reading(data), sketch(earlier)).is_unrelated:
        return "the same annotators gave unrelated answers to the same ids"
    return None


def _n_shared(one: Responses, other: Responses) -> int:
    return int((locate(one.items, other.items) >= 0).sum())
