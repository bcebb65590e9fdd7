"""`aggregate`: the main job."""

from contextlib import ExitStack, nullcontext
from inspect import signature
from os import PathLike
from typing import TYPE_CHECKING, Any, overload

from annotrust.api.fitted import Model, Result, as_result, load
from annotrust.api.reading import read, reading_for
from annotrust.core.bars import Bars
from annotrust.core.errors import SettingError, check_count, require
from annotrust.core.progress import Listener, reporting_to
from annotrust.core.responses import Responses
from annotrust.io.read.tables.loading import is_dask
from annotrust.kinds.base import Kind
from annotrust.kinds.registry import DEFAULT, KINDS, check_options, kind_named, kind_of
from annotrust.methods.frames.base import BaseMethod
from annotrust.methods.registry import resolve_among

if TYPE_CHECKING:
    from annotrust.api.cluster.result import ClusterResult


@overload
def aggregate(
    annotations: Any,
    *,
    answer: str | None = ...,
    items: Any = ...,
    gold: Any = ...,
    rulings: Any = ...,
    target: float | None = ...,
    min_accuracy: float | None = ...,
    method: str | BaseMethod | None = ...,
    prior: Model | str | PathLike[str] | None = ...,
    seed: int = ...,
    progress: Listener | None = ...,
    scheduler: None = None,
    **options: Any,
) -> Result: ...
@overload
def aggregate(
    annotations: Any,
    *,
    answer: str | None = ...,
    items: Any = ...,
    gold: Any = ...,
    rulings: Any = ...,
    target: float | None = ...,
    min_accuracy: float | None = ...,
    method: str | BaseMethod | None = ...,
    prior: Model | str | PathLike[str] | None = ...,
    seed: int = ...,
    progress: Listener | None = ...,
    scheduler: object,
    **options: Any,
) -> "ClusterResult": ...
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
) -> "Result | ClusterResult":
    """Infer each item's true label, and how far each annotation can be trusted.

    Parameters
    ----------
    annotations
        A path, several paths, a DataFrame or `Annotations`. A Dask DataFrame stays on its cluster.
    answer
        What kind of answer each is, such as `rating`. The default is `choice`, one class per item,
        unless an export declares a kind that cannot be read as that. See docs/kinds.md.
    items
        A table with `item` and any of `text`, `text_pair` and numeric columns.
    gold
        Known labels for a random sample of the items. The fit learns from them, and they measure
        its accuracy. If they plainly are no random sample, they count as rulings, with a warning.
    rulings
        Final labels for items that were chosen in any way: the filled-in sheets of `review`, or
        any table of `item` and `label`.
    target
        The share of the labels that must be right. The summary then has a `verdict`.
    min_accuracy
        The share of each annotator's answers that must be right.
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
        `Client`, or `local` for a new cluster on this machine. See docs/scaling.md.
    **options
        The options of `read`, and those of a method given by name.

    Examples
    --------
    >>> result = annotrust.aggregate("annotations.csv", items="items.csv")
    >>> labels = result.items["label"]
    """
    check_count("seed", seed)
    bars = Bars(target=target, min_accuracy=min_accuracy)
    reading = {name: options.pop(name) for name in signature(read).parameters if name in options}
    reading |= {"answer": answer, "items": items, "gold": gold, "rulings": rulings}
    if not isinstance(prior, Model | str | PathLike | None):
        raise SettingError(f"prior must be a path or a model like result.model, not {prior!r}.")
    earlier = prior if prior is None or isinstance(prior, Model) else load(prior)
    if earlier is not None:
        reading = reading_for(earlier, annotations, reading)
    elif answer is None and isinstance(annotations, Responses):
        reading["answer"] = annotations.answer
    elif answer is None and isinstance(method, BaseMethod):
        reading["answer"] = method.answer
    kind = kind_named(reading["answer"] or DEFAULT.name)
    check_options(kind, **vars(bars))
    chosen = choose_method(kind, method, options, earlier)
    with nullcontext() if progress is None else reporting_to(progress):
        if scheduler is not None or is_dask(annotations):
            own = {name: reading.pop(name, None) for name in ("order", "left", "right")}
            check_options(kind, scheduler=True, **own)
            require("distributed", extra="distributed", purpose="Running on a cluster")
            from annotrust.api.cluster.job import ClusterJob

            del reading["answer"]
            with ExitStack() as cleanup:
                job = ClusterJob(cleanup, annotations, scheduler, chosen, **reading)
                outcome, attempt = job.run(chosen, earlier, int(seed))
                return job.deliver(attempt, as_result(outcome, bars=bars))
        data = read(annotations, **reading)
        if kind_of(data) is not kind:  # An export has declared its own.
            check_options(kind := kind_of(data), **vars(bars))
            chosen = choose_method(kind, method, options, earlier)
        return as_result(kind.fit(data, chosen, earlier, int(seed)), bars=bars)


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
