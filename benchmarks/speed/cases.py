"""The cases. Each gives rows of a table in docs/benchmarks.md, which start with their title."""

import os
import shutil
from pathlib import Path

from benchmarks.speed import data, runs
from benchmarks.speed.data import Size
from benchmarks.speed.runs import Run, apart

MILLION = Size(1_000_000)
TEXTS = Size(300_000, labels_per_item=3, texts=True)
CLASSES = Size(1_000_000, n_annotators=10_000, n_classes=1_000)


class Bench:
    """Where the data is, and which targets were missed."""

    def __init__(self, scratch: Path, rte: Path) -> None:
        self.scratch, self.rte = scratch, rte
        self.folders: dict[Size, Path] = {}
        self.missed: list[str] = []

    def folder(self, size: Size | None) -> Path:
        """That of a simulated crowd, or RTE's."""
        if size is not None and size not in self.folders:
            self.folders[size] = self.scratch / str(len(self.folders))
            apart(data.write_csv, size, self.folders[size])
        return self.rte if size is None else self.folders[size]

    def warm_up(self) -> None:
        """Let the kernels compile, which only a first run pays for."""
        runs.call("demo", "--out", self.scratch / "demo")

    def row(self, title: str, is_met: bool, *cells: str) -> list[str]:
        if not is_met:
            self.missed.append(title)
        return [title, *cells, f"{os.getloadavg()[0]:.1f}"]


def versus(bench, title, size, target, own, peer, **settings):
    folder = bench.folder(size)
    ours = apart(runs.ours, folder, **own)
    theirs = apart(runs.crowd_kit, folder, peer, **settings)
    lead = theirs.seconds / ours.seconds
    yield bench.row(title, lead >= target, _all(ours), _all(theirs), f"{lead:,.0f}", str(target))


def bare(bench):
    run = apart(runs.bare_passes, bench.folder(MILLION), 50)
    yield bench.row("50 bare passes over 1M encoded annotations", True, _time(run), "", "", "")


def whole_command(bench, title, size, seconds, gigabytes=None):
    folder, out = bench.folder(size), bench.scratch / "out"
    items = ["--items", folder / "items.csv"] if size and size.texts else []
    run = runs.command("aggregate", folder / "annotations.csv", *items, "--out", out, "--quiet")
    run = run._replace(accuracy=apart(runs.written_accuracy, out / "items.csv", folder))
    limit = f"{seconds} s" + (f", {gigabytes} GB" if gigabytes else "")
    is_met = run.seconds <= seconds and run.gigabytes <= (gigabytes or run.gigabytes)
    shutil.rmtree(out)
    yield bench.row(title, is_met, _all(run), limit)


def help_text(bench):
    run = runs.command("--help")
    yield bench.row("`annotrust --help`", run.seconds <= 0.4, _time(run), "0.4 s")


def growth(bench, title, *sizes):
    small, large = (apart(runs.ours, bench.folder(s), content=s.texts) for s in sizes)
    time, memory = large.seconds / small.seconds, large.gigabytes / small.gigabytes
    cells = _all(small), _all(large), f"{time:.1f}", f"{memory:.1f}"
    yield bench.row(title, max(time, memory) <= 13, *cells)


def dask(bench, n_annotations):
    from benchmarks.speed import cluster

    folder = bench.scratch / f"dask-{n_annotations}"
    apart(data.write_parquet, Size(n_annotations), folder)
    yield ["Annotations", f"{n_annotations:,}"]
    yield from map(list, apart(cluster.run, folder).items())
    yield bench.row("Load", True)


def _time(run: Run) -> str:
    return f"{run.seconds:.{max(0, 3 - len(str(int(run.seconds)))) + (run.seconds < 0.1)}f} s"


def _all(run: Run) -> str:
    return f"{_time(run)}, {run.gigabytes:.2f} GB, {run.accuracy:.1f}%"


FIFTY_ROUNDS = {"method": "dawid-skene", "max_iter": 50, "tol": 0}
CASES = {
    # crowd-kit stops when the gain is below `tol`, which rounding can make negative.
    "dawid-skene": lambda bench: versus(
        bench,
        "`dawid-skene`, 1M annotations, 50 rounds",
        MILLION,
        20,
        FIFTY_ROUNDS,
        "DawidSkene",
        n_iter=50,
        tol=-float("inf"),
    ),
    "bare": bare,
    "auto": lambda bench: versus(
        bench, "`auto` and crowd-kit's Dawid-Skene, 1M annotations", MILLION, 2, {}, "DawidSkene"
    ),
    "glad": lambda bench: versus(bench, "`glad` on RTE", None, 50, {"method": "glad"}, "GLAD"),
    "mace": lambda bench: versus(bench, "`mace` on RTE", None, 30, {"method": "mace"}, "MACE"),
    "help": help_text,
    "rte": lambda bench: whole_command(bench, "RTE, 8,000 annotations", None, 4),
    "csv": lambda bench: whole_command(bench, "10M annotations", Size(10_000_000), 60, 4),
    "texts": lambda bench: whole_command(bench, "100,000 texts with 3 labels each", TEXTS, 60, 3),
    "classes": lambda bench: whole_command(
        bench, "1,000 classes, 10,000 annotators, 1M annotations", CLASSES, 120, 4
    ),
    "more-annotations": lambda bench: growth(
        bench, "Annotations, 1M to 10M", MILLION, Size(10_000_000)
    ),
    "more-annotators": lambda bench: growth(
        bench, "Annotators, 1,000 to 10,000", MILLION, Size(1_000_000, 10_000)
    ),
    "more-texts": lambda bench: growth(
        bench, "Texts, 10,000 to 100,000", Size(30_000, labels_per_item=3, texts=True), TEXTS
    ),
    "dask": lambda bench: dask(bench, 100_000_000),
}
