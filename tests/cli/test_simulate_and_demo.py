import json
import re

import pandas as pd
import pytest
from typer.testing import CliRunner

from annotrust import SettingError, simulate
from annotrust.cli.app import app
from annotrust.simulate import Annotator


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_the_command_simulates_what_python_does(tmp_path):
    panel = "graded:0.8, copier:0,random,topic-expert:films"
    run("simulate", "text", "--annotators", panel, "--n-items", 20, "--seed", 4, "--out", tmp_path)

    members = [Annotator.graded(0.8), Annotator.copier(0), Annotator.random()]
    crowd = simulate.crowd("text", [*members, Annotator.topic_expert("films")], n_items=20, seed=4)
    for name in ("annotations", "items", "gold"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv"), getattr(crowd, name))
    assert pd.read_csv(tmp_path / "accuracy.csv")["accuracy"].tolist() == crowd.accuracy.tolist()


def test_a_file_of_true_labels_is_read_and_never_overwritten(tmp_path):
    gold = tmp_path / "gold.csv"
    gold.write_text("item,label\n007,NA\n8,EU\n")

    run("simulate", gold, "--annotators", "graded:1", "--out", tmp_path / "out")

    written = (tmp_path / "out" / "annotations.csv").read_text()
    assert written == "item,annotator,label\n007,graded,NA\n8,graded,EU\n"
    with pytest.raises(SettingError, match="would overwrite"):
        run("simulate", gold, "--out", tmp_path)


@pytest.mark.parametrize("panel", ["wizard", "graded:high", "narrow", "broad:1"])
def test_an_unknown_annotator_is_refused(tmp_path, panel):
    with pytest.raises(SettingError, match=f"Cannot simulate '{panel}'"):
        run("simulate", "moon", "--annotators", panel, "--out", tmp_path)


def test_the_demo_beats_the_vote_without_seeing_gold(tmp_path):
    output = run("demo", "--out", tmp_path)

    gold = pd.read_csv(tmp_path / "input" / "gold.csv", index_col="item")["label"]
    labels = pd.read_csv(tmp_path / "items.csv", index_col="item")["label"]
    vote, ours = map(float, re.findall(r"(?:majority vote|annotrust) +([\d.]+)%", output))
    assert "simulated" in output
    assert ours == pytest.approx(100 * (labels == gold).mean(), abs=0.06)
    assert ours > vote + 5
    assert json.loads((tmp_path / "summary.json").read_text())["n_gold"] == 0
