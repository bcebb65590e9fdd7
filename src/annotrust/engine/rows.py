"""A Numba type for a kernel's scratch space when there are few classes.

The length of a row is part of its type, so loops over the classes are unrolled, and it lies on the
stack, from where it can move to registers.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from annotrust.engine.lanes import WORK_ROWS


class Row(types.CPointer):
    def __init__(self, length: int) -> None:
        super().__init__(types.float64)
        self.name, self.length = f"Row({length})", length

    @property
    def key(self) -> int:
        return self.length


register_model(Row)(models.PointerModel)


@overload(len, strict=False, jit_options={"forceinline": True})
def _length(row: Any) -> Callable[[Any], int] | None:
    if not isinstance(row, Row):
        return None
    length = row.length
    return lambda row: length


@intrinsic
def work_in(_: Any, room: Any) -> tuple[Any, Callable[..., Any]]:
    """`room` itself if it holds arrays. If it has a number per class, rows of that length."""
    if isinstance(room.dtype, types.Array):
        return room(room), lambda context, builder, signature, values: values[0]
    work = types.UniTuple(Row(len(room)), WORK_ROWS)

    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        number = context.get_data_type(types.float64)
        rows = [cgutils.alloca_once(builder, number, len(room)) for _ in range(WORK_ROWS)]
        return context.make_tuple(builder, work, rows)

    return work(room), allocate
