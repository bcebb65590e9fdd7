"""From files to every output, with gold. `make test-oldest` runs this on the oldest libraries."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import annotrust
from annotrust.cli import app
from annotrust.engine import jit
from annotrust.registry import KINDS
from tests.kinds.studies import study_type


def command(*arguments):
    ran = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert ran.exit_code == 0, ran.output
    return ran.output


@pytest.mark.parametrize("answer", KINDS)
def test_gold_measures_the_result_and_a_review_goes_back_in(answer, tmp_path):
    study, out = study_type(answer).simulated(0, 0), tmp_path / "out"
    gold = study.as_gold(study.reviewed(doubtful=0))
    study.annotations.to_csv(source := tmp_path / "answers.csv", index=False)

    annotrust.Project(out).aggregate(source, answer=answer, items=study.items, gold=gold)
    claim = json.loads((out / "summary.json").read_text())[study.key]
    command("review", out, "--sample", 0, "--doubtful", 5, "--out", sheet := tmp_path / "sheet.csv")
    rows = pd.read_csv(sheet)
    rows.assign(ruling=rows["suggestion"]).to_csv(sheet, index=False)
    command("rule", out, sheet)

    assert claim["basis"] == "sample"
    assert claim["estimate"] == pytest.approx(study.figure(study.blind), abs=0.15)
    assert json.loads((out / "summary.json").read_text())["n_rulings"] == 5


def test_machine_code_gives_the_same_labels(tmp_path, monkeypatch):
    rows = study_type("choice").simulated(0, 0).annotations
    rows.to_csv(source := tmp_path / "answers.csv", index=False)
    command("aggregate", source, "--method", "dawid-skene", "--out", tmp_path / "numpy")
    monkeypatch.setenv(jit.ALWAYS, "1")

    command("aggregate", source, "--method", "dawid-skene", "--out", tmp_path / "numba")

    one, other = (pd.read_csv(tmp_path / name / "items.csv") for name in ("numpy", "numba"))
    pd.testing.assert_frame_equal(one, other, atol=1e-6)


def test_help_has_the_main_options_first_and_no_types():
    shown = command("aggregate", "--help")

    assert "aggregate [OPTIONS] FILE...\n" in shown
    assert "<" not in shown
    assert shown.split("Options:")[1].split("\n\n")[0].count("\n  -") <= 8
    assert "MODEL [FILE...]\n" in command("predict", "--help")
