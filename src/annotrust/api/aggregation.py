"""`aggregate`: the main job."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, overload

from annotrust.core.errors import SettingError, check_counts, require
from annotrust.core.progress import Listener, reporting_to
from annotrust.core.responses import Responses
from annotrust.io.read.tables.loading import is_dask
from annotrust.methods.frames.base import BaseMethod
from annotrust.methods.registry import resolve_among
from annotrust.pipeline.jobs import Job
from annotrust.pipeline.reading import OF_SOME_KINDS, READING, read_batch
from annotrust.pipeline.results import Model, Result, as_result, load
from annotrust.registry import KINDS, Kind, kind_named, kind_of

if TYPE_CHECKING:
    from annotrust.api.cluster.result import ClusterResult
    from annotrust.kinds.boxes.result import BoxResult
    from annotrust.kinds.choice.result import ChoiceResult
    from annotrust.kinds.multi.result import MultiResult
    from annotrust.kinds.pair.result import PairResult
    from annotrust.kinds.rating.result import RatingResult
    from annotrust.kinds.spans.result import SpanResult
    from annotrust.kinds.text.result import TextResult


@overload
def aggregate(annotations: Any, *, answer: Literal["rating"], **options: Any) -> RatingResult: ...
@overload
def aggregate(annotations: Any, *, answer: Literal["multi"], **options: Any) -> MultiResult: ...
@overload
def aggregate(annotations: Any, *, answer: Literal["pair"], **options: Any) -> PairResult: ...
@overload
def aggregate(annotations: Any, *, answer: Literal["spans"], **options: Any) -> SpanResult: ...
@overload
def aggregate(annotations: Any, *, answer: Literal["text"], **options: Any) -> TextResult: ...
@overload
def aggregate(annotations: Any, *, answer: Literal["boxes"], **options: Any) -> BoxResult: ...
@overload
def aggregate(
    annotations: Any,
    *,
    answer: Literal["choice"] | None = None,
    scheduler: None = None,
    **options: Any,
) -> ChoiceResult: ...
@overload
def aggregate(annotations: Any, *, scheduler: None = None, **options: Any) -> Result: ...
@overload
def aggregate(annotations: Any, *, scheduler: object, **options: Any) -> ClusterResult: ...
def aggregate(
    annotations: Any,
    *,
    answer: str | None = None,
    items: Any = None,
    gold: Any = None,
    rulings: Any = None,
    target: float | None = None,
    min_accuracy: float | None = None,
    method: str | BaseMethod | None = None,
    prior: Model | str | PathLike[str] | None = None,
    seed: int = 0,
    progress: Listener | None = None,
    scheduler: object = None,
    **options: Any,
) -> Result | ClusterResult:
    """Infer each item's true answer, and how far each annotation can be trusted.

    Parameters
    ----------
    annotations
        A path, several paths, a DataFrame or `Annotations`. A Dask DataFrame stays on its cluster.
    answer
        What kind of answer each is, such as `rating`. The default is `choice`, one class per item,
        unless an export declares a kind that cannot be read as that. See docs/index.md.
    items
        A table with `item` and any of `text`, `text_pair` and numeric columns.
    gold
        Known labels for a random sample of the items. The fit learns from them, and they measure
        its accuracy. If they plainly are no random sample, they count as rulings, with a warning.
    rulings
        Final labels for items that were chosen in any way: the filled-in sheets of `review`, or
        any table of `item` and `label`.
    target
        The least accuracy or F1 that will do, or for ratings the largest error. The summary then
        has a `verdict`.
    min_accuracy
        The least that will do of the kind's own figure for annotators, such as their accuracy.
    method
        A name, or a configured object from `annotrust.methods`. The default is the kind's own
        `auto`, or the method of `prior`.
    prior
        A model of earlier annotations, or its path. The fit starts from what that one learned.
    seed
        The same input and seed give the same result.
    progress
        Called with a stage's name, the steps done and their total (None when unknown).
    scheduler
        Where to run on a Dask DataFrame or Parquet files: the address of a Dask scheduler, a
        `Client`, or `local` for a new cluster on this machine. A script that passes `local` needs
        the guard `if __name__ == "__main__":`. See docs/reference/commands.md.
    **options
        The options of `read`, and those of a method given by name.

    Examples
    --------
    >>> result = annotrust.aggregate("annotations.csv", items="items.csv")
    >>> labels = result.items["label"]
    """
    check_counts(seed=seed)
    reading = {name: options.pop(name) for name in READING & options.keys()}
    earlier = as_model(prior)
    reading |= {"items": items, "gold": gold, "rulings": rulings}
    reading["answer"] = answer_for(annotations, answer, method, earlier)
    kind = kind_named(reading["answer"] if earlier is None else earlier.method.answer)
    chosen = choose_method(kind, method, options, earlier)
    with nullcontext() if progress is None else reporting_to(progress):
        if scheduler is not None or is_dask(annotations):
            own = {name: reading.pop(name, None) for name in OF_SOME_KINDS}
            kind_named(reading.pop("answer")).check_options(scheduler=True, **own)
            thresholds = kind.thresholds(target, min_accuracy)
            require("distributed", extra="distributed", purpose="Running on a cluster")
            from annotrust.api.cluster.job import ClusterJob

            with ExitStack() as cleanup:
                job = ClusterJob(cleanup, annotations, scheduler, chosen, earlier, **reading)
                return job.deliver(as_result(*job.run(chosen, earlier, int(seed)), thresholds))
        data = read_batch(annotations, earlier, reading)
        if kind_of(data) is not kind:  # An export has declared its own.
            chosen = choose_method(kind := kind_of(data), method, options, earlier)
        thresholds = kind.thresholds(target, min_accuracy)
        result: Result = as_result(
            *Job(kind, data).run(chosen, earlier, int(seed)), thresholds, earlier
        )
        return result


def as_model(prior: Any) -> Model | None:
    if not isinstance(prior, Model | str | PathLike | None):
        raise SettingError(f"prior must be a path or a model like result.model, not {prior!r}.")
    return prior if prior is None or isinstance(prior, Model) else load(prior)


def answer_for(annotations: Any, answer: str | None, method: Any, earlier: Model | None) -> Any:
    """The kind that is named, or that the prior, the annotations or the method are of."""
    given = (None if earlier is None else earlier.method, annotations, method)
    return answer or next((p.answer for p in given if isinstance(p, BaseMethod | Responses)), None)


def choose_method(
    kind: Kind, method: str | BaseMethod | None, options: dict[str, Any], earlier: Model | None
) -> Any:
    """The method to fit: as asked, or else as the earlier model was fitted, or else `auto`."""
    if earlier is not None and method in (None, earlier.method.name):
        method, options = earlier.method.name, {**earlier.method.settings(), **options}
    if isinstance(method, str) and method not in kind.methods:
        for owner in (other.name for other in KINDS.values() if method in other.methods):
            raise SettingError(
                f"{method} is a method for answer={owner!r} (--answer {owner}). Those for "
                f"{kind.name!r} are: {', '.join(kind.methods)}."
            )
    chosen = resolve_among(kind.methods, "auto" if method is None else method, options)
    if chosen.answer != kind.name:
        raise SettingError(f"This {chosen.name} takes answer={chosen.answer!r}, not {kind.name!r}.")
    if earlier is None:
        return chosen
    if chosen.name != (name := earlier.method.name):
        raise SettingError(
            f"The prior is a model of {name}, which {chosen.name} cannot build on. "
            "Leave the method out to go on with the prior's."
        )
    if not chosen.takes_prior:
        able = ", ".join(other for other, cls in kind.methods.items() if cls.takes_prior)
        raise SettingError(
            f"{name} cannot build on a prior. Aggregate the old and the new annotations together"
            + (f", or use one of: {able}." if able else ".")
        )
    return chosen
