"""`aggregate`: the main job."""

from contextlib import nullcontext
from dataclasses import replace
from inspect import signature
from os import PathLike
from typing import Any

import numpy as np

from annotrust.api.model import Model, load
from annotrust.api.reading import read
from annotrust.core.annotations import Annotations
from annotrust.core.errors import SettingError, check_count
from annotrust.core.fit import Fit
from annotrust.core.ids import locate
from annotrust.core.progress import Listener, reporting_to
from annotrust.core.result import Result
from annotrust.methods import REGISTRY, Method, resolve
from annotrust.methods.base import Context


def aggregate(
    annotations: Any,
    *,
    items: Any = None,
    gold: Any = None,
    method: str | Method | None = None,
    prior: Model | str | PathLike[str] | None = None,
    seed: int = 0,
    progress: Listener | None = None,
    **options: Any,
) -> Result:
    """Infer each item's true label, and how far each annotation can be trusted.

    Parameters
    ----------
    annotations
        A path, several paths, a DataFrame or `Annotations`.
    items
        A table with `item` and any of `text`, `text_pair` and numeric columns.
    gold
        Known labels for some items.
    method
        A name, or a configured object from `annotrust.methods`. The default is `auto`, or the
        method of `prior`.
    prior
        A model of earlier annotations, or its path. The fit starts from what that one learned.
    seed
        The same input and seed give the same result.
    progress
        Called with a stage's name, the steps done and their total (None when unknown).
    **options
        The options of `read`, and those of a method given by name.
    """
    check_count("seed", seed)
    reading = {name: options.pop(name) for name in signature(read).parameters if name in options}
    earlier = prior if prior is None or isinstance(prior, Model) else load(prior)
    method = choose_method(method, options, earlier)
    with nullcontext() if progress is None else reporting_to(progress):
        data = read(annotations, items=items, gold=gold, **reading)
        context = Context(seed=int(seed))
        if earlier is not None:
            data = earlier._adopt(data)
            context = replace(context, prior=earlier._parameters_for(data.annotators))
        method.check(data)
        fit = method.fit(data, context)
    model = _model(method, data, fit, context.seed)
    return (model if earlier is None else _remembering(model, earlier))._result(data, fit)


def choose_method(
    method: str | Method | None, options: dict[str, Any], earlier: Model | None
) -> Method:
    """The method to fit: as asked, or else as the earlier model was fitted, or else `auto`."""
    if earlier is None:
        return resolve("auto" if method is None else method, **options)
    name = earlier.method.name
    if method is None or method == name:
        method, options = name, {**earlier.method.settings(), **options}
    chosen = resolve(method, **options)
    if chosen.name != name:
        raise SettingError(
            f"The prior is a model of {name}, which {chosen.name} cannot build on. "
            "Leave the method out to go on with the prior's."
        )
    if not chosen.takes_prior:
        able = ", ".join(other for other, kind in REGISTRY.items() if kind.takes_prior)
        raise SettingError(
            f"{name} cannot build on a prior. Aggregate the old and the new annotations together, "
            f"or use one of: {able}."
        )
    return chosen


def _model(method: Method, data: Annotations, fit: Fit, seed: int) -> Model:
    right = fit.expected_accuracy
    if right is None:
        right = fit.posterior[data.item, data.label]
    return Model(
        method=method,
        classes=data.classes,
        annotators=data.annotators,
        parameters=fit.parameters,
        track_record=np.column_stack([data.sum_by_annotator(right), data.per_annotator]),
        seed=seed,
    )


def _remembering(model: Model, earlier: Model) -> Model:
    """`model`, with the annotators whom only the earlier one has seen."""
    absent = np.flatnonzero(locate(earlier.annotators, model.annotators) < 0)
    annotators = model.annotators.append(earlier.annotators[absent])
    rows = locate(annotators, model.annotators)
    parameters = model.parameters.for_annotators(rows)
    for name, before in earlier.parameters.per_annotator.items():
        array = None if name in model.method.tied_to_fit else parameters.per_annotator.get(name)
        if array is not None and array.shape[1:] == before.shape[1:]:
            array[rows < 0] = before[absent]
    track_record = np.pad(model.track_record, ((0, len(absent)), (0, 0)))
    track_record[locate(earlier.annotators, annotators)] += earlier.track_record
    return replace(model, annotators=annotators, parameters=parameters, track_record=track_record)
