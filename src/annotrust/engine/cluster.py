"""Shards that stay on Dask's workers, where the same steps run on them as on threads.

Every task is pure: it returns a new shard and leaves the one that it was given alone. Dask can
therefore rebuild the shards of a lost worker, by running their tasks again.
"""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from dask.config import update_defaults
from dask.sizeof import sizeof
from distributed import Client, Future, get_client

from annotrust.core.annotations import Annotations
from annotrust.core.errors import SettingError
from annotrust.core.threads import thread_count
from annotrust.engine.shards import ClusterShard, Shape, Sums, add

FAN_IN = 16
"""How many shards' sums one task adds up."""


def connect(scheduler: str | Client | None) -> tuple[Client, bool]:
    """A client for an address, for `local` or for whichever is current; and whether it is new."""
    if isinstance(scheduler, Client):
        return scheduler, False
    if scheduler is None:
        try:
            return get_client(), False
        except ValueError:  # Threads, since processes would run an unguarded script again.
            return _start(processes=False, n_workers=1, threads_per_worker=thread_count()), True
    if scheduler == "local":
        return _start(n_workers=thread_count(), threads_per_worker=1), True
    try:
        return Client(scheduler), True
    except (OSError, TypeError, ValueError) as error:
        raise SettingError(
            f"Could not reach a Dask scheduler at {scheduler}: {error}. Give the address that "
            "`dask scheduler` printed, or `local` for a cluster on this machine."
        ) from error


def _start(**options: Any) -> Client:
    """A cluster that nothing outside this machine can reach."""
    # Dask gives up on a worker that is not back in 15 seconds. On a busy machine a restart takes
    # longer, and a fit that has lost all its workers would wait for ever.
    update_defaults({"distributed": {"deploy": {"lost-worker-timeout": "1 hour"}}})
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    private = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_kwargs": pages}
    return Client(silence_logs=logging.ERROR, **private, **options)


@dataclass(frozen=True)
class Spread:
    """One value per shard, each in the memory of some worker."""

    client: Client
    futures: Sequence[Future]

    def map(self, function: Callable[..., Any], *args: Any) -> Spread:
        """`function(value, *args)` for every value. The arguments travel once per worker."""
        with warnings.catch_warnings():
            # Scattering is advised instead, but scattered data is gone when its workers are.
            warnings.filterwarnings("ignore", "Sending large graph")
            call = self.client.submit(_as_is, _Call(function, args), pure=False)
        return self._each(_apply, call=call)

    def zip(self, others: Sequence[Any]) -> Spread:
        """Each value in a pair with one of `others`."""
        return replace(self, futures=self.client.map(_pair, self.futures, others, pure=False))

    def split(self) -> tuple[Spread, Spread]:
        """The first and the second halves of values that are pairs."""
        first, second = (self._each(_half, half=half) for half in (0, 1))
        return first, second

    def total(self, combine: Callable[[Any, Any], Any] = add) -> Any:
        """All the values combined, on the workers and in a fixed order."""
        level = self.futures
        while len(level) > 1:
            groups = (level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN))
            level = [self.client.submit(reduce, combine, list(group)) for group in groups]
        return level[0].result()

    def gather(self) -> list[Any]:
        return list(self.client.gather(list(self.futures)))

    def _each(self, task: Callable[..., Any], **shared: Any) -> Spread:
        return replace(self, futures=self.client.map(task, self.futures, pure=False, **shared))


class ClusterShards:
    """`Shards` on a cluster. `held` has the latest state of each; earlier ones are let go."""

    def __init__(self, annotations: Spread, shape: Shape) -> None:
        self.held, self.shape = annotations.map(ClusterShard.of), shape

    def sweep(self, step: Callable[..., Sums], *args: Any) -> Sums:
        self.held, sums = self.held.map(_advance, step, args).split()
        return sums.total()


@dataclass(frozen=True)
class _Call:
    """Opaque to Dask, which would take tuples and lists among arguments for its own syntax."""

    function: Callable[..., Any]
    args: tuple[Any, ...]


def _as_is(call: _Call) -> _Call:
    return call


def _apply(value: Any, call: _Call) -> Any:
    return call.function(value, *call.args)


def _pair(first: Any, second: Any) -> tuple[Any, Any]:
    return first, second


def _half(pair: tuple[Any, Any], half: int) -> Any:
    return pair[half]


def _advance(
    shard: ClusterShard, step: Callable[..., Sums], args: tuple[Any, ...]
) -> tuple[ClusterShard, Sums]:
    shard = replace(shard, posterior=shard.posterior.copy(), state=dict(shard.state))
    return shard, step(shard, *args)


# Dask needs true sizes to know that a shard is costly to move, and when to spill it to disk.


@sizeof.register(Annotations)
def _annotations_size(data: Annotations) -> int:
    arrays = [data.item, data.annotator, data.label, data.gold, data.items]
    letters = sum(100 * len(text) for text in data.content.texts())
    return letters + sum(part.nbytes for part in (*arrays, *data.content.parts().values()))


@sizeof.register(ClusterShard)
def _shard_size(shard: ClusterShard) -> int:
    arrays = [shard.posterior, *[shard.votes.offsets] * 3, *shard.state.values()]
    return _annotations_size(shard.data) + sum(array.nbytes for array in arrays)
