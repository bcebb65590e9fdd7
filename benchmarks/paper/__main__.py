"""Regenerate the tables and the figure of docs/paper.md.

Each run's measurements are kept in a file of their own, so a second call goes on where the first
one stopped. Delete those files to start afresh. The page changes only once every run is there.
"""

import argparse
import json
import multiprocessing
import os
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.paper import page
from benchmarks.paper.data import DEFAULT_ROOT, FOLDERS
from benchmarks.paper.runs import Setup, perform
from benchmarks.paper.tables import all_tables

ROOT = Path(__file__).resolve().parents[2]
MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"


def main():
    options = _parse_options()
    tables, seeds = all_tables(), range(options.seeds)
    cells = [cell for table in tables.values() for row in table.values() for cell in row.values()]
    runs = list(dict.fromkeys(run(seed) for seed in seeds for cell in cells for run in cell.runs))
    pending = [run for run in runs if not run.file(options.results).exists()]
    if pending:
        _work_through(pending, options)
    if left := sum(not run.file(options.results).exists() for run in pending):
        sys.exit(f"{left:,} of {len(runs):,} runs are left. Call again to go on.")
    measured = {run: json.loads(run.file(options.results).read_bytes()) for run in runs}
    page.fill(options.page, tables, measured, seeds)
    page.draw_shapes(options.page.parent / "images/paper-shapes.png")
    print(f"Wrote {options.page}")


def _parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--data", type=Path, default=DEFAULT_ROOT, help="holds the text sets")
    add("--results", type=Path, default=ROOT / "build/paper", help="for the runs' files")
    add("--page", type=Path, default=ROOT / "docs/paper.md", help="the page to fill")
    add("--seeds", type=int, default=5, help="how many")
    add("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    add("--device", default="cpu", help="for the LSTMs")
    add("--minutes", type=float, help="stop after this long")
    add("--word-vectors", default=MINI_LM, help="a word2vec or GloVe file, or a model")
    add("--encoder", default=MINI_LM, help="for auto")
    options = parser.parse_args()
    if absent := [folder for folder in FOLDERS.values() if not (options.data / folder).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(absent)}. See docs/paper.md.")
    if not options.page.is_file():
        parser.error(f"There is no page {options.page} to fill.")
    return options


def _work_through(runs, options):
    # Each worker takes one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    setup = Setup(options.data, options.device, options.word_vectors, options.encoder)
    deadline = options.minutes and time.monotonic() + 60 * options.minutes
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        finished = pool.imap_unordered(partial(perform, setup=setup, folder=options.results), runs)
        for count in range(1, len(runs) + 1):
            try:
                report = finished.next(deadline and max(deadline - time.monotonic(), 0))
            except multiprocessing.TimeoutError:
                return
            print(f"{count}/{len(runs)} {report}", flush=True)


if __name__ == "__main__":
    main()
