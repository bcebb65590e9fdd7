"""Numba's types for a row of a kernel's scratch space, which has a number per class.

This is Numba's low-level interface for extensions, so pyproject.toml allows no untested version.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, make_attribute_wrapper, models, overload, register_model

from annotrust.engine.lanes import WORK_ROWS, all_classes, classes_of, of_class

Function = Callable[..., Any]
_INLINE: dict[str, Any] = {"strict": False, "jit_options": {"forceinline": True}}


class ShortRow(types.CPointer):
    """A row whose length is part of its type, so that its loops are unrolled into registers."""

    def __init__(self, length: int) -> None:
        super().__init__(types.float64)
        self.name, self.length = f"ShortRow({length})", length

    @property
    def key(self) -> int:
        return self.length


class LongRow(types.Type):
    """An array, of which only the classes from `start` up to `stop` are worked out."""


_LONG = LongRow("LongRow")
_FIELDS = {"values": types.float64[::1], "start": types.uintp, "stop": types.uintp}

register_model(ShortRow)(models.PointerModel)
for _field in _FIELDS:
    make_attribute_wrapper(LongRow, _field, _field)


@register_model(LongRow)
class _LongRowModel(models.StructModel):
    def __init__(self, manager: Any, row: LongRow) -> None:
        super().__init__(manager, row, list(_FIELDS.items()))


@overload(len, **_INLINE)
def _length(row: Any) -> Function | None:
    if isinstance(row, ShortRow):
        length = row.length
        return lambda row: length
    return (lambda row: len(row.values)) if row == _LONG else None


@overload(all_classes, **_INLINE)
def _all_classes(row: Any) -> Function:
    if row == _LONG:  # A signed index might count from the end, so each would be fetched apart.
        return lambda row: range(np.uintp(0), np.uintp(len(row)))
    return lambda row: range(len(row))


@overload(classes_of, **_INLINE)
def _classes_of(row: Any) -> Function:
    return (lambda row: range(row.start, row.stop)) if row == _LONG else _all_classes(row)


@overload(of_class, **_INLINE)
def _of_class(row: Any, label: Any) -> Function:
    if row == _LONG:
        return lambda row, label: row.values[label] if row.start <= label < row.stop else 0.0
    return lambda row, label: row[label]


@overload(operator.getitem, **_INLINE)
def _get(row: Any, k: Any) -> Function | None:
    return (lambda row, k: row.values[k]) if row == _LONG else None


@overload(operator.setitem, **_INLINE)
def _set(row: Any, k: Any, value: Any) -> Function | None:
    return (lambda row, k, value: operator.setitem(row.values, k, value)) if row == _LONG else None


@intrinsic
def work_in(_: Any, room: Any, start: Any, stop: Any) -> tuple[Any, Function]:
    """Long rows if `room` has their arrays. If it has a number per class, short ones."""
    is_long = isinstance(room.dtype, types.Array)
    work = types.UniTuple(_LONG if is_long else ShortRow(len(room)), WORK_ROWS)

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        if is_long:
            arrays = cgutils.unpack_tuple(builder, given[0])
            rows = [cgutils.make_anonymous_struct(builder, [a, *given[1:]]) for a in arrays]
        else:
            number = context.get_data_type(types.float64)
            rows = [cgutils.alloca_once(builder, number, len(room)) for _ in range(WORK_ROWS)]
        return context.make_tuple(builder, work, rows)

    return work(room, types.uintp, types.uintp), generate


@intrinsic
def borrowed(_: Any, value: Any) -> tuple[Any, Function]:
    """The same tuple of numbers and arrays, which have no owner. The caller keeps them alive.

    Numba counts the references to an owner at every call, which costs far more than the arithmetic.
    """

    def disowned(context: Any, builder: Any, kind: Any, held: Any) -> Any:
        if isinstance(kind, types.Array):
            place = context.data_model_manager[kind].get_field_position("meminfo")
            return builder.insert_value(held, held.type.elements[place](None), place)
        for place, part in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
            own = disowned(context, builder, part, builder.extract_value(held, place))
            held = builder.insert_value(held, own, place)
        return held

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return disowned(context, builder, value, *given)

    return value(value), generate
