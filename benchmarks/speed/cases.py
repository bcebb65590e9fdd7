"""The cases. Each gives rows of a table in docs/evidence/speed.md, which start with their title."""

import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

from annotrust.engine.jit import MAX_UNROLLED
from benchmarks.speed import data, jobs, runs
from benchmarks.speed.data import Size, texts
from benchmarks.speed.jobs import Job
from benchmarks.speed.runs import Run, apart

MILLION = Size(1_000_000)
TEXTS = texts(100_000, 20)
CLASSES = Size(1_000_000, n_annotators=10_000, n_classes=1_000)
CHECKED = Size(500_000, n_annotators=100_000, attention_check=True)
PEER_SCRIPT = """
import sys
import pandas as pd
from crowdkit.aggregation import DawidSkene

frame = pd.read_csv(sys.argv[1]).rename(columns={"item": "task", "annotator": "worker"})
DawidSkene().fit_predict(frame).to_csv(sys.argv[2])
"""


class Bench:
    """Where the data is, and which targets were missed."""

    def __init__(self, scratch: Path, labels: Path) -> None:
        self.scratch, self.rte, self.relevance = scratch, labels / "rte", labels / "relevance"
        self.folders: dict[Size | Job, Path] = {}
        self.missed: list[str] = []
        self.compiled: set[Size | Job | Path] = set()
        self.out = scratch / "out"

    def folder(self, size: Size | Job | Path) -> Path:
        """That of a simulated crowd, which is written once."""
        if not isinstance(size, Path) and size not in self.folders:
            self.folders[size] = self.scratch / str(len(self.folders))
            apart(jobs.write if isinstance(size, Job) else data.write_csv, size, self.folders[size])
        return self.folders.get(size, size)

    def aggregate(self, size: Size | Job | Path, **environment: str) -> Run:
        """One run of the command from CSV to every output file, into a new folder."""
        folder = self.folder(size)
        options = ["--answer", size.answer] if isinstance(size, Job) else []
        if (folder / "items.csv").exists() and not isinstance(size, Path):
            options += ["--items", folder / "items.csv"]
        shutil.rmtree(self.out, ignore_errors=True)
        arguments = "aggregate", folder / "annotations.csv", *options, "--out", self.out, "--quiet"
        run = runs.call("-m", "annotrust", *arguments, **environment)
        if isinstance(size, Job):
            return run
        return run._replace(accuracy=apart(runs.written_accuracy, self.out / "items.csv", folder))

    def first_run(self, size: Size | Job | Path) -> Run:
        """`aggregate` with no machine code or templates from an earlier run."""
        empty = mkdtemp(dir=self.scratch)
        return self.aggregate(size, NUMBA_CACHE_DIR=empty, ANNOTRUST_CACHE=empty)

    def later_run(self, size: Size | Job | Path) -> Run:
        """`aggregate`, once its kernels are compiled."""
        is_usual = isinstance(size, Size) and size.n_classes <= MAX_UNROLLED
        if (example := texts(300_000, 5) if is_usual else size) not in self.compiled:
            self.compiled.add(example)
            self.aggregate(example)
        return runs.repeated(lambda: self.aggregate(size))[0]

    def row(self, title: str, is_met: bool, *cells: str) -> list[str]:
        if not is_met:
            self.missed.append(title)
        return [title, *cells, f"{os.getloadavg()[0]:.1f}"]


def versus(bench, title, size, target, own, peer, integer_ids=False, turns=1, **settings):
    folder = bench.folder(size)
    ours, theirs = runs.repeated(
        partial(apart, runs.ours, folder, integer_ids, **own),
        partial(apart, runs.crowd_kit, folder, peer, integer_ids, **settings),
        turns=turns,
    )
    lead = theirs.seconds / ours.seconds
    yield bench.row(
        title, lead >= target, _all(ours), _all(theirs), f"{lead:,.{int(lead < 10)}f}", str(target)
    )


def both_ids(bench, title, *arguments, **settings):
    for ids in ("integer", "text"):
        with_ids = f"{title}, {ids} ids"
        yield from versus(bench, with_ids, *arguments, integer_ids=ids == "integer", **settings)


def start(bench):
    def script():
        return runs.call("-c", PEER_SCRIPT, bench.rte / "annotations.csv", bench.scratch / "peer")

    bench.aggregate(bench.rte)
    theirs, first, later = runs.repeated(
        script, lambda: bench.first_run(bench.rte), lambda: bench.aggregate(bench.rte)
    )
    for title, ours, limit in (("The first run ever", first, 2.5), ("A later run", later, 0.6)):
        ratio = ours.cpu_seconds / theirs.cpu_seconds
        cells = f"{ours.cpu_seconds:.2f} s", f"{theirs.cpu_seconds:.2f} s", f"{ratio:.2f}"
        yield bench.row(title, ratio <= limit, *cells, str(limit))


def first_small(bench):
    for title, size, limit in (
        ("", Size(200, 10), 6),
        (" with texts", Size(200, 10, words=20), 6),
        (" of pairs", Job("pair", 200), 2.5),
        (" of spans", Job("spans", 48), 2.5),
    ):
        (run,) = runs.repeated(lambda size=size: bench.first_run(size))
        title = f"The first run ever, on 200 rows{title}"
        yield bench.row(title, run.seconds <= limit, _time(run), f"{limit} s")


def ratio(bench, title, limit, one, other):
    """Two runs that take turns."""
    other()
    top, bottom = runs.repeated(one, other)
    found = top.seconds / bottom.seconds
    yield bench.row(title, found <= limit, _time(top), _time(bottom), f"{found:.2f}", str(limit))


def first_medium(bench):
    both = (partial(run, bench.relevance) for run in (bench.first_run, bench.aggregate))
    return ratio(bench, "The first run ever on relevance, and a later one", 1.5, *both)


def span_classes(bench):
    both = (partial(bench.aggregate, Job("spans", 2000, n)) for n in (250, 25))
    return ratio(bench, "Spans in 2,000 sentences, with 250 classes and with 25", 13, *both)


def add(bench):
    rows = pd.read_csv(bench.folder(MILLION) / "annotations.csv", nrows=1000)
    rows.assign(item=[f"new{k // 5}" for k in rows.index]).to_csv(
        batch := bench.scratch / "batch.csv", index=False
    )
    adding = partial(runs.call, "-m", "annotrust", "add", bench.out, batch, "--quiet")
    title = "`add` of 1,000 answers to a million, and a fresh run"
    return ratio(bench, title, 0.5, adding, partial(bench.aggregate, MILLION))


def mistake(bench):
    wrong = bench.rte / "annotations.csv", "--label-column", "lable", "--out", bench.out
    run = runs.command("aggregate", *wrong, exit_code=2)
    yield bench.row("A wrong column name, until the error", run.seconds <= 1.5, _time(run), "1.5 s")


def bare(bench):
    run = apart(runs.bare_passes, bench.folder(MILLION), 50)
    yield bench.row("50 bare passes over 1M encoded annotations", True, _time(run), "", "", "")


def whole_command(bench, title, size, seconds, gigabytes=None):
    run = bench.later_run(size)
    limit = f"{seconds} s" + (f", {gigabytes} GB" if gigabytes else "")
    is_met = run.seconds <= seconds and run.gigabytes <= (gigabytes or run.gigabytes)
    yield bench.row(title, is_met, _all(run), limit)


def extra_memory(bench):
    extra = (
        bench.later_run(texts(25_000, 150)).gigabytes - bench.later_run(texts(200, 150)).gigabytes
    )
    title = "25,000 texts of 150 words: memory beyond 200 of them"
    yield bench.row(title, extra <= 0.4, f"{extra:.2f} GB", "0.4 GB")


def attention_check(bench):
    yield from whole_command(bench, "An item that 100,000 annotators answered", CHECKED, 10, 1)
    rows, pairs = bench.folder(CHECKED) / "annotations.csv", bench.scratch / "pairs.csv"
    run = runs.command("agreement", rows, "--pairs", pairs)
    is_met = run.seconds <= 10 and run.gigabytes <= 1
    cell = f"{_time(run)}, {run.gigabytes:.2f} GB"
    yield bench.row("The same, `annotrust agreement --pairs`", is_met, cell, "10 s, 1 GB")


def help_text(bench):
    run = runs.command("--help")
    yield bench.row("`annotrust --help`", run.seconds <= 0.4, _time(run), "0.4 s")


def growth(bench, title, *sizes):
    both = (partial(apart, runs.ours, bench.folder(s), content=s.words > 0) for s in sizes)
    small, large = runs.repeated(*both, turns=3)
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


def dask_content(bench, size):
    from benchmarks.speed import cluster

    alone = bench.aggregate(size).accuracy
    spread = apart(cluster.accuracy_with_content, bench.folder(size))
    without = apart(runs.ours, bench.folder(size)).accuracy
    cells = (f"{accuracy:.2f}%" for accuracy in (without, alone, spread))
    yield bench.row(f"{size.n_annotations // 3:,} texts", spread >= alone - 0.5, *cells)


def _time(run: Run) -> str:
    return f"{run.seconds:.{max(0, 3 - len(str(int(run.seconds)))) + (run.seconds < 0.1)}f} s"


def _all(run: Run) -> str:
    return f"{_time(run)}, {run.gigabytes:.2f} GB, {run.accuracy:.1f}%".removesuffix(", nan%")


FIFTY_ROUNDS = {"method": "dawid-skene", "max_iter": 50, "tol": 0}
CASES = {
    # crowd-kit stops when the gain is below `tol`, which rounding can make negative.
    "dawid-skene": lambda bench: both_ids(
        bench,
        "`dawid-skene`, 1M annotations, 50 rounds",
        MILLION,
        35,
        FIFTY_ROUNDS,
        "DawidSkene",
        n_iter=50,
        tol=-float("inf"),
    ),
    "bare": bare,
    "auto": lambda bench: both_ids(
        bench,
        "`auto` and crowd-kit's Dawid-Skene, 1M annotations",
        MILLION,
        4,
        {},
        "DawidSkene",
        turns=3,
    ),
    "glad": lambda bench: versus(bench, "`glad` on RTE", bench.rte, 50, {"method": "glad"}, "GLAD"),
    "mace": lambda bench: versus(bench, "`mace` on RTE", bench.rte, 30, {"method": "mace"}, "MACE"),
    "start": start,
    "help": help_text,
    "mistake": mistake,
    "small": first_small,
    "rte": lambda bench: whole_command(bench, "RTE, 8,000 annotations", bench.rte, 4),
    "csv": lambda bench: whole_command(bench, "10M annotations", Size(10_000_000), 60, 4),
    "first": first_medium,
    "span-classes": span_classes,
    "add": add,
    "ratings": lambda bench: whole_command(bench, "1M ratings", Job("rating", 10**6), 8),
    "pairs": lambda bench: whole_command(bench, "1M comparisons", Job("pair", 10**6), 8),
    "multi": lambda bench: whole_command(
        bench, "Multi-select, 3,000 items, 4,000 classes", Job("multi", 3000, 4000), 15
    ),
    "texts": lambda bench: whole_command(bench, "100,000 texts of 20 words", TEXTS, 20, 3),
    "text-memory": extra_memory,
    "long-texts": lambda bench: whole_command(
        bench, "500,000 texts of 150 words", texts(500_000, 150), 600, 4
    ),
    "text-pairs": lambda bench: whole_command(
        bench, "200,000 pairs of texts of 100 words", texts(200_000, 100, pairs=True), 600, 4
    ),
    "classes": lambda bench: whole_command(
        bench, "1,000 classes, 10,000 annotators, 1M annotations", CLASSES, 30, 2
    ),
    "attention-check": attention_check,
    "more-annotations": lambda bench: growth(
        bench, "Annotations, 1M to 10M", MILLION, Size(10_000_000)
    ),
    "more-annotators": lambda bench: growth(
        bench, "Annotators, 1,000 to 10,000", MILLION, Size(1_000_000, 10_000)
    ),
    "more-texts": lambda bench: growth(bench, "Texts, 10,000 to 100,000", texts(10_000, 20), TEXTS),
    "dask": lambda bench: dask(bench, 100_000_000),
    "dask-content": lambda bench: dask_content(bench, texts(2_000_000, 20)),
}
