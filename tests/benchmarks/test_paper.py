"""The driver of the paper's experiments, on the parts that need no third-party data."""

import json
from multiprocessing.pool import ThreadPool
from types import SimpleNamespace

import pytest
from sklearn.metrics import f1_score

import annotrust
from annotrust import simulate
from benchmarks import pages
from benchmarks.paper import __main__ as driver
from benchmarks.paper import page
from benchmarks.paper.runs import Run, Setup, perform
from benchmarks.paper.tables import NAMES, all_tables, chosen_tables
from tests.datasets.originals import entailment_release, serving


def test_a_cell_shows_the_mean_and_spread_of_its_runs_beside_the_printed_figure(tmp_path):
    runs, scores = [Run.of("3-class", "DS", "numbers", seed) for seed in range(2)], []
    for run in runs:
        perform(run, Setup(tmp_path, "cpu", "", ""), tmp_path)
        crowd = simulate.crowd("3-class", "experts", seed=run.seed)
        labels = annotrust.aggregate(crowd.annotations, method="dawid-skene").items["label"]
        scores.append(100 * f1_score(crowd.gold["label"], labels, average="macro"))
    measured = {run: json.loads(run.file(tmp_path).read_bytes()) for run in runs}
    table = {"DS": {"F1": all_tables()["table3"]["DS"]["3-class"]}}

    text = page.markdown(table, measured, range(2))

    assert [figures["f1"] for figures in measured.values()] == pytest.approx(scores)
    mean, spread = sum(scores) / 2, abs(scores[0] - scores[1]) / 2**0.5
    assert text == f"|  | F1 |\n| --- | --- |\n| DS | {mean:.1f} ± {spread:.1f} (99.4) |"


def test_the_docs_have_a_place_for_every_table():
    assert all(pages.place_of(f"paper-{name}")[0].is_file() for name in all_tables())


def test_every_table_can_be_chosen_and_the_quick_setting_keeps_part_of_each():
    assert list(chosen_tables(["9", "3"], quick=False)) == ["table3", "table9", "table9-fair"]
    quick = chosen_tables(NAMES, quick=True)
    assert quick.keys() == all_tables().keys()
    assert [row for row in quick["table8"] if row.startswith("O-")] == ["O-DC-JT"]
    assert list(quick["table8"]["O-DC-JT"]) == ["FNN"]


@pytest.fixture
def run_votes(tmp_path, monkeypatch):
    """Runs the driver without local data, on the row of majority vote alone and in this process."""

    def votes_only(names, quick):
        tables = chosen_tables(names, quick=quick)
        return {name: {"MV": table["MV"]} for name, table in tables.items()}

    monkeypatch.setattr(driver, "chosen_tables", votes_only)
    monkeypatch.setattr("multiprocessing.get_context", lambda _: SimpleNamespace(Pool=ThreadPool))
    folders = ["--data", str(tmp_path / "absent"), "--results", str(tmp_path / "runs")]
    return lambda *options: driver.main([*folders, "--jobs", "1", "--quick", *options])


def test_table_3_downloads_nothing_and_leaves_the_other_tables_alone(run_votes, tmp_path):
    before = "<!-- paper-table3 -->\nstale\n<!-- end -->\n<!-- table4 -->\nkept\n<!-- end -->\n"
    (path := tmp_path / "page.md").write_text(before)

    with serving({}, tmp_path / "cache"):
        run_votes("--tables", "3", "--into", str(tmp_path))

    table3, table4 = path.read_text("utf-8").split("<!-- table4 -->")
    assert "| MV | 8" in table3
    assert table4 == "\nkept\n<!-- end -->\n"
    assert not (tmp_path / "cache").exists()


def test_a_text_set_is_fetched_when_a_table_needs_it(run_votes, tmp_path, capsys):
    pairs = [(str(n), "premise", "hypothesis", int(n < 3)) for n in range(4)]
    answers = [(str(n), worker, int(n < 2)) for n in range(4) for worker in "AB"]
    published = (pages.EVIDENCE / "tables/paper-table8.csv").read_bytes()

    with serving({"rte-texts": [entailment_release(pairs, answers)]}, tmp_path / "cache"):
        run_votes("--tables", "8")

    # Two of three entailed pairs are found, and none wrongly: F1 is 4/5.
    assert "| MV | 80.0 (91.9) |" in capsys.readouterr().out
    assert (pages.EVIDENCE / "tables/paper-table8.csv").read_bytes() == published
