"""The work that is timed. Each run has a new process, so that its peak memory is its own."""

import os
import resource
import subprocess
import sys
import time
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
"""A run is repeated up to five times, until it has taken this many seconds in all."""


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    accuracy: float = float("nan")


def apart(function, *args, **options):
    """Call `function` in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *args, **options).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT / 1e9


def ours(folder: Path, **options) -> Run:
    """From a DataFrame to labels."""
    frame = _read(folder / "annotations.csv")
    items = _read(folder / "items.csv") if options.pop("content", False) else None

    def label(frame, items=items):
        return annotrust.aggregate(frame, items=items, **options).items["label"]

    # Load the kernels and the libraries that are imported on first use.
    label(frame[:2000], None if items is None else items[items["item"].isin(frame["item"][:2000])])
    return _timed(lambda: label(frame), folder)


def crowd_kit(folder: Path, name: str, **options) -> Run:
    """From the same DataFrame to labels."""
    from crowdkit import aggregation

    frame = _read(folder / "annotations.csv")
    frame = frame.rename(columns={"item": "task", "annotator": "worker"})
    return _timed(lambda: getattr(aggregation, name)(**options).fit_predict(frame), folder)


def bare_passes(folder: Path, n_passes: int) -> Run:
    """The memory accesses of Dawid and Skene's EM without its maths, on the same threads."""
    from annotrust.engine.jit import lean_kernel
    from annotrust.engine.shards import LocalShards

    data, walk = annotrust.read(folder / "annotations.csv"), lean_kernel(_walk)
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


def command(*arguments) -> Run:
    """A whole `annotrust` command, from the start of its process to the end."""
    peaks = []
    return _timed(lambda: peaks.append(call(*arguments)))._replace(gigabytes=max(peaks))


def call(*arguments) -> float:
    """Run `annotrust` once, and return its peak memory in gigabytes."""
    line = [sys.executable, "-m", "annotrust", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, line)
    return usage.ru_maxrss * RSS_UNIT / 1e9


def written_accuracy(table: Path, folder: Path) -> float:
    items = pd.read_csv(table, usecols=["item", "label"], dtype=str, engine="c")
    return accuracy(items.set_index("item")["label"], folder)


def accuracy(labels: pd.Series, folder: Path) -> float:
    gold = _read(folder / "gold.csv").set_index("item")["label"]
    return 100 * float((labels.reindex(gold.index).to_numpy() == gold.to_numpy()).mean())


def _timed(work, folder: Path | None = None) -> Run:
    """The median time. With a `folder`, `work` returns labels to score against its gold."""
    times = []
    while len(times) < 5 and sum(times) < PATIENCE:
        start = time.perf_counter()
        labels = work()
        times.append(time.perf_counter() - start)
    run = Run(median(times), peak_gigabytes())
    return run if folder is None else run._replace(accuracy=accuracy(labels, folder))


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)
