"""Repeat the paper's experiments, print the tables, and put them into docs/evidence.

Each run's measurements are kept in a file of their own, so a second call goes on where the first
one stopped. Delete those files to start afresh. The docs change only once every run is there.
"""

import argparse
import json
import multiprocessing
import os
import sys
import time
from functools import partial
from pathlib import Path

from annotrust import AnnotrustError
from benchmarks import pages
from benchmarks.paper import data, page
from benchmarks.paper.runs import Setup, perform
from benchmarks.paper.tables import NAMES, chosen_tables

ROOT = Path(__file__).resolve().parents[2]
MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
SEEDS = 5


def main(arguments=None):
    options = _parse_options(arguments)
    tables, seeds = chosen_tables(options.tables, quick=options.quick), range(options.seeds)
    cells = [cell for table in tables.values() for row in table.values() for cell in row.values()]
    runs = list(dict.fromkeys(run(seed) for seed in seeds for cell in cells for run in cell.runs))
    pending = [run for run in runs if not run.file(options.results).exists()]
    if pending:
        data.fetch({run.data for run in pending}, options.data)
        _work_through(pending, options)
    if left := sum(not run.file(options.results).exists() for run in pending):
        sys.exit(f"{left:,} of {len(runs):,} runs are left. Call again to go on.")
    measured = {run: json.loads(run.file(options.results).read_bytes()) for run in runs}
    texts = {name: page.markdown(table, measured, seeds) for name, table in tables.items()}
    pages.show("paper", texts, publish=bool(options.into), folder=options.into)
    if options.into == pages.EVIDENCE and "table3" in tables:
        page.draw_shapes(pages.IMAGES / "paper-shapes.png")


def _parse_options(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tables", nargs="+", choices=NAMES, default=NAMES, help="which; by default all")
    add("--quick", action="store_true", help="one seed, no LSTMs, and O-DC-JT without its variants")
    add("--seeds", type=int, help=f"how many; by default {SEEDS}")
    add("--into", type=Path, help=f"the folder to fill; docs/evidence after {SEEDS} full seeds")
    add("--data", type=Path, default=data.DEFAULT_ROOT, help="local copies of the text sets")
    add("--results", type=Path, default=ROOT / "build/paper", help="for the runs' files")
    add("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    add("--device", default="cpu", help="for the LSTMs")
    add("--minutes", type=float, help="stop after this long")
    add("--word-vectors", default=MINI_LM, help="a word2vec or GloVe file, or a model")
    add("--encoder", default=MINI_LM, help="for auto")
    options = parser.parse_args(arguments)
    if options.seeds is None:
        options.seeds = 1 if options.quick else SEEDS
    if min(options.seeds, options.jobs) < 1:
        parser.error("--seeds and --jobs must be at least 1.")
    if options.into is None and options.seeds == SEEDS and not options.quick:
        options.into = pages.EVIDENCE
    if options.into and not options.into.is_dir():
        parser.error(f"There is no folder {options.into} to fill.")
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
    try:
        main()
    except AnnotrustError as error:
        sys.exit(f"{error}\nFinished runs are kept. Table 3 needs no download: --tables 3")
