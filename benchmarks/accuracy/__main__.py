"""Score methods on a folder of data sets, or rewrite the accuracy figures in the docs."""

import argparse
from pathlib import Path

from benchmarks.accuracy import page, sets
from benchmarks.accuracy.contenders import PEERS, Scores
from benchmarks.pages import markdown
from benchmarks.paper.data import DEFAULT_ROOT

METHODS = ["auto", "majority", "mace", "ibcc", "bwa", "ebcc"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--folder", type=Path, help="print scores for the data sets in this folder")
parser.add_argument("--methods", nargs="+", default=METHODS, help="run beside the peers")
parser.add_argument("--data", type=Path, default=DEFAULT_ROOT, help="the data behind the docs")
parser.add_argument("--reuse", nargs="+", default=[], help="methods to take from the last run")
parser.add_argument("--sections", nargs="+", choices=page.SECTIONS, help="rewrite only these")
parser.add_argument("--only", nargs="+", help="run only these, and keep the other figures")
options = parser.parse_args()

scores = Scores(Path("build/accuracy.json"), options.reuse, options.only)
methods = [*options.methods, *PEERS]
if options.folder is None:
    if not (options.data / "labels").is_dir():
        parser.error(f"{options.data} has no folder labels. Name the data with --data or --folder.")
    page.update(page.Run(scores, options.data, methods), options.sections or page.SECTIONS)
else:
    data_sets = sets.load_all(options.folder)
    if not data_sets:
        parser.error(f"No folder in {options.folder} has annotations.csv and gold.csv.")
    for metric in ("accuracy", "log_loss", "ece"):
        table = scores.table(methods, data_sets, metric)
        table.loc["mean"] = table.mean()
        print(f"\n{metric}\n\n{markdown(table, digits=2)}")
