"""A whole run through Dask, on workers whose memory is limited."""

import logging
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
from distributed import Client

import annotrust
from benchmarks.speed.runs import accuracy, gold_in, peak_gigabytes

N_WORKERS, MEMORY_LIMIT = 4, "4GB"
COST = "{:.0f} s; {:.0f} s of the workers' CPU; {:.2f} GB sent between them"


def run(folder: Path) -> dict[str, str]:
    """Figures on `auto`, from Parquet files to Parquet files."""
    with _client(N_WORKERS) as client:
        workers = set(client.nthreads())

        def mark():
            cpu, sent = (sum(client.run(figure).values()) for figure in (_cpu, _sent))
            return np.array([time.perf_counter(), cpu, sent / 1e9])

        def listen(stage, done, total):
            if stage == "Reading" and done == total:
                marks["Reading and dealing out"] = mark()

        marks = {"": mark()}
        result = annotrust.aggregate(folder / "annotations", scheduler=client, progress=listen)
        marks["Fitting and scoring"] = mark()
        summary, _ = result.summary, result.annotators
        marks["Summary and audit"] = mark()
        result.write(folder / "out")
        marks["Writing"] = mark()

        if set(client.nthreads()) != workers:
            raise MemoryError("A worker was restarted, probably for going over its limit.")
        held = sum(client.run(lambda dask_worker: dask_worker.state.nbytes).values())
        peaks, own_peak = client.run(peak_gigabytes), peak_gigabytes()
        items = dd.read_parquet(folder / "out" / "items.parquet", columns=["item", "label"])
        labels = items[items["item"].str.startswith("0-")].compute().set_index("item")["label"]

    costs = dict(zip(list(marks)[1:], np.diff(list(marks.values()), axis=0), strict=True))
    costs["In all"] = sum(costs.values())
    return {stage: COST.format(*cost) for stage, cost in costs.items()} | {
        "Rounds of EM": str(len(summary["history"])),
        "Peak memory of the largest worker": f"{max(peaks.values()):.2f} GB",
        "Peak memory of the client and scheduler": f"{own_peak:.2f} GB",
        "Held by the workers at the end": f"{held / summary['n_annotations']:.0f} B per annotation",
        "Accuracy on the first file's items": f"{accuracy(labels, gold_in(folder)):.1f}",
    }


def accuracy_with_content(folder: Path) -> float:
    """Of `auto` on a folder's CSV files, with more texts than the client samples."""
    with _client(2) as client:
        rows, items = (
            dd.read_csv(folder / f"{name}.csv", dtype=str) for name in ("annotations", "items")
        )
        result = annotrust.aggregate(rows, items=items, scheduler=client)
        return accuracy(result.items["label"].compute(), gold_in(folder))


def _client(n_workers: int) -> Client:
    return Client(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )


def _cpu() -> float:
    return time.process_time()


def _sent(dask_worker) -> float:
    """Bytes that went to other workers, as results of tasks or in a shuffle."""
    kind = ("background-comms", "process", "bytes")
    shuffled = sum(size for name, size in dask_worker.digests_total.items() if name[-3:] == kind)
    return dask_worker.transfer_outgoing_bytes_total + shuffled
