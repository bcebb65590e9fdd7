"""The driver of the paper's experiments, on the parts that need no third-party data."""

import json

import pytest
from sklearn.metrics import f1_score

import annotrust
from annotrust import simulate
from benchmarks.paper import page
from benchmarks.paper.runs import Run, Setup, perform
from benchmarks.paper.tables import all_tables
from tests.support import ROOT


def test_a_cell_shows_the_mean_and_spread_of_its_runs_beside_the_printed_figure(tmp_path):
    runs, scores = [Run.of("3-class", "DS", "numbers", seed) for seed in range(2)], []
    for run in runs:
        perform(run, Setup(tmp_path, "cpu", "", ""), tmp_path)
        crowd = simulate.crowd("3-class", "experts", seed=run.seed)
        labels = annotrust.aggregate(crowd.annotations, method="dawid-skene").items["label"]
        scores.append(100 * f1_score(crowd.gold["label"], labels, average="macro"))
    measured = {run: json.loads(run.file(tmp_path).read_bytes()) for run in runs}
    table = {"DS": {"F1": all_tables()["table3"]["DS"]["3-class"]}}
    (path := tmp_path / "page.md").write_text("Before\n<!-- t -->\nstale\n<!-- end -->\nAfter\n")

    page.fill(path, {"t": table}, measured, range(2))

    assert [figures["f1"] for figures in measured.values()] == pytest.approx(scores)
    mean, spread = sum(scores) / 2, abs(scores[0] - scores[1]) / 2**0.5
    rows = f"|  | F1 |\n| --- | --- |\n| DS | {mean:.1f} ± {spread:.1f} (99.4) |\n"
    assert path.read_text(encoding="utf-8") == f"Before\n<!-- t -->\n{rows}<!-- end -->\nAfter\n"


def test_the_page_has_a_place_for_every_table():
    text = (ROOT / "docs/paper.md").read_text(encoding="utf-8")

    assert [name for name in all_tables() if f"<!-- {name} -->" not in text] == []
