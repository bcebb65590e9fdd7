"""`crowdkit.aggregation.texts`, as far as it needs no embeddings."""

from functools import partial

from annotrust.compat.crowdkit.absent import refuse
from annotrust.compat.crowdkit.aggregation.texts.rover import ROVER

__all__ = ["ROVER"]
__getattr__ = partial(refuse, __name__)
