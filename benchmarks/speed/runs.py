"""The work that is timed. Each run has a new process, so that its peak memory is its own."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

import annotrust

RSS_UNIT = 1 if sys.platform == "darwin" else 1024
PATIENCE = 10
"""A run is repeated until it has taken this many seconds in all, which outlasts a slow spell."""
MAX_REPEATS = 25
MEMORY_CAP = 14 * 10**9
"""Bytes of address space, so that a command that runs away does not take the machine with it."""


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    accuracy: float = float("nan")
    cpu_seconds: float = float("nan")


def apart(function, *args, **options):
    """Call `function` in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *args, **options).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT / 1e9


def ours(folder: Path, integer_ids: bool = False, **options) -> Run:
    """From a DataFrame to labels."""
    frame, gold = _frames(folder, integer_ids)
    items = _read(folder / "items.csv") if options.pop("content", False) else None

    def label():
        return annotrust.aggregate(frame, items=items, **options).items["label"]

    # Load the kernels and the libraries that are imported on first use.
    label()
    return _timed(label, gold)


def crowd_kit(folder: Path, name: str, integer_ids: bool = False, **options) -> Run:
    """From the same DataFrame to labels."""
    from crowdkit import aggregation

    frame, gold = _frames(folder, integer_ids)
    frame = frame.rename(columns={"item": "task", "annotator": "worker"})
    return _timed(lambda: getattr(aggregation, name)(**options).fit_predict(frame), gold)


def bare_passes(folder: Path, n_passes: int) -> Run:
    """The memory accesses of Dawid and Skene's EM without its maths, on the same threads."""
    from annotrust.engine.jit import kernel
    from annotrust.engine.shards import LocalShards

    data, walk = annotrust.read(folder / "annotations.csv"), kernel(_walk)
    shards, table = LocalShards(data), np.ones((data.n_annotators, *[data.n_classes] * 2))

    def step(shard):
        counts = np.zeros_like(table)
        walk(shard.votes, table, shard.posterior, counts)
        return (counts,)

    shards.sweep(step)
    return _timed(lambda: [shards.sweep(step) for _ in range(n_passes)])


def _walk(votes, table, posterior, counts):
    n_classes = posterior.shape[1]
    for i in range(len(posterior)):
        for row in range(votes.offsets[i], votes.offsets[i + 1]):
            j, given = votes.annotator[row], votes.label[row]
            for k in range(n_classes):
                posterior[i, k] = table[j, given, k]
                counts[j, given, k] += 1


def command(*arguments, **options) -> Run:
    """A whole `annotrust` command, from the start of its process to the end."""
    return repeated(lambda: call("-m", "annotrust", *arguments, **options))[0]


def repeated(*programs: Callable[[], Run], turns: int | None = None) -> list[Run]:
    """The median of each one's runs. They take turns, so that all meet the same machine."""
    rounds = []
    for _ in range(turns or MAX_REPEATS):
        rounds.append([program() for program in programs])
        if turns is None and sum(turn[0].seconds for turn in rounds) >= PATIENCE:
            break
    return [Run(*np.median(runs, axis=0).tolist()) for runs in zip(*rounds, strict=True)]


def call(*arguments, exit_code: int = 0, **environment: str) -> Run:
    """Run Python once, within `MEMORY_CAP`."""
    line, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(
        line,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if exit_code else None,
        env=os.environ | environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        raise subprocess.CalledProcessError(process.returncode, line)
    seconds, gigabytes = time.perf_counter() - start, usage.ru_maxrss * RSS_UNIT / 1e9
    return Run(seconds, gigabytes, cpu_seconds=usage.ru_utime + usage.ru_stime)


def written_accuracy(table: Path, folder: Path) -> float:
    items = pd.read_csv(table, usecols=["item", "label"], dtype=str, engine="c")
    return accuracy(items.set_index("item")["label"], gold_in(folder))


def gold_in(folder: Path) -> pd.Series:
    return _read(folder / "gold.csv").set_index("item")["label"]


def accuracy(labels: pd.Series, gold: pd.Series) -> float:
    return 100 * float((labels.reindex(gold.index).to_numpy() == gold.to_numpy()).mean())


def _timed(work, gold: pd.Series | None = None) -> Run:
    """The median time. With `gold`, `work` returns labels to score against it."""
    times = []
    while len(times) < MAX_REPEATS and sum(times) < PATIENCE:
        start = time.perf_counter()
        labels = work()
        times.append(time.perf_counter() - start)
    run = Run(median(times), peak_gigabytes())
    return run if gold is None else run._replace(accuracy=accuracy(labels, gold))


def _frames(folder: Path, integer_ids: bool) -> tuple[pd.DataFrame, pd.Series]:
    """The annotations and the gold. Integer ids come in order of item, as suits crowd-kit best."""
    frame, gold = _read(folder / "annotations.csv"), gold_in(folder)
    if not integer_ids:
        return frame, gold
    ids = {name: pd.Index(frame[name].unique()).sort_values() for name in frame}
    frame = pd.DataFrame({name: ids[name].get_indexer(frame[name]) for name in frame})
    gold = pd.Series(ids["label"].get_indexer(gold), ids["item"].get_indexer(gold.index))
    return frame.sort_values("item", kind="stable", ignore_index=True), gold


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)
