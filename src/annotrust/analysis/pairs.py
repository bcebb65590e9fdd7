"""The pairs of annotations that share an item."""

from annotrust.core.arrays import Ints, ranges
from annotrust.engine.shards import Votes


def pair_rows(votes: Votes, items: slice | Ints) -> tuple[Ints, Ints]:
    """The two rows of each pair on the given items. The left annotator has the lower code."""
    start, stop = votes.offsets[:-1][items], votes.offsets[1:][items]
    item, rows = ranges(start, stop)
    earlier, right = ranges(rows + 1, stop[item])
    left = rows[earlier]
    distinct = votes.annotator[left] != votes.annotator[right]
    return left[distinct], right[distinct]
