"""`aggregate`: the main job."""

from inspect import signature
from numbers import Integral
from typing import Any

from annotrust.api.model import Model
from annotrust.api.reading import read
from annotrust.core.errors import SettingError
from annotrust.core.result import Result
from annotrust.methods import Method, resolve
from annotrust.methods.base import Context


def aggregate(
    annotations: Any,
    *,
    items: Any = None,
    gold: Any = None,
    method: str | Method = "auto",
    seed: int = 0,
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
        A name, or a configured object from `annotrust.methods`.
    seed
        The same input and seed give the same result.
    **options
        The options of `read`, and those of a method given by name.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise SettingError(f"seed must be a whole number from 0, not {seed!r}.")
    reading = {name: options.pop(name) for name in signature(read).parameters if name in options}
    method = resolve(method, **options)
    data = read(annotations, items=items, gold=gold, **reading)
    method.check(data)
    fit = method.fit(data, Context(seed=int(seed)))
    return Model.learned(method, data, fit, seed=int(seed)).result(data, fit)
