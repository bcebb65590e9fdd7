"""The commands that go on from the folder that `aggregate` wrote."""

import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import annotrust
from annotrust import simulate
from annotrust.cli.app import app


def run(line):
    outcome = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome.stdout


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    crowd = simulate.crowd("text", "topic-experts", n_items=400, labels_per_item=4)
    crowd.annotations.to_csv(folder / "labels.csv", index=False)
    crowd.items.to_csv(folder / "texts.csv", index=False)
    result = annotrust.aggregate(folder / "labels.csv", items=folder / "texts.csv")
    result.write(folder / "results")
    return folder, result


@pytest.fixture
def result(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return prepared[1]


def test_audit_lists_the_flagged_with_their_reasons(result):
    shown = run("audit results")

    assert f"random: spammer\n  {result.annotators.loc['random', 'reason']}" in shown
    assert ": ok" not in shown
    assert ": ok" in run("audit results --all")


def test_audit_takes_a_minimum_accuracy(result):
    below = result.annotators.query("accuracy_high < 0.95").index

    shown = run("audit results --min-accuracy 0.95")

    assert f" above, {len(below)} below, " in shown
    assert shown.count("Below the minimum accuracy of 95%.") == len(below) > 1


def test_agreement_is_the_same_from_a_file_and_from_a_folder(result):
    shown = run("agreement labels.csv --pairs pairs.csv")

    assert shown == run("agreement results --pairs pairs.csv")
    assert f"{result.summary['agreement']['krippendorff_alpha']:.3f}" in shown
    assert len(pd.read_csv("pairs.csv")) == 45
    assert "(ordinal)" in run("agreement results --level ordinal --order negative,neutral,positive")
    assert "90% interval" in shown and "97.5% interval" in run("agreement results --interval 0.975")


def test_explain_shows_the_text_and_every_vote(result):
    shown = run("explain results t7")

    assert f"t7 is '{result.items.loc['t7', 'label']}'" in shown
    assert result.data.content.text[6][:30] in shown
    assert all(name in shown for name in result.annotations.query("item == 't7'")["annotator"])


def test_denoise_writes_what_python_returns(result):
    run("denoise results --flagged --below 0.1 --out cleaned")

    split = annotrust.denoise(result, flagged=True, below=0.1)
    assert pd.read_csv("cleaned/kept.csv").to_numpy().tolist() == split.kept.to_numpy().tolist()
    assert pd.read_csv("cleaned/removed.csv")["reason"].tolist() == split.removed["reason"].tolist()


def test_route_writes_what_python_returns(result):
    Path("prices.csv").write_text("worker,cost\nfilms-expert-1,0.5\n")

    shown = run("route results --budget 30 --capacity 8 --costs prices.csv --settled done.csv")

    plan = annotrust.route(result, budget=30, capacity=8, costs={"films-expert-1": 0.5})
    pd.testing.assert_frame_equal(pd.read_csv("results/route.csv"), plan, check_dtype=False)
    assert f"{pd.read_csv('done.csv')['settled'].sum()} of 400 items are settled" in shown


def test_route_never_overwrites_its_candidates(result):
    with pytest.raises(annotrust.SettingError, match="is an input"):
        run("route results --budget 5 --candidates labels.csv --out labels.csv")


def test_predict_takes_content_alone(result):
    run("predict results --items texts.csv --expected-accuracy who.csv --out new")

    expected = result.model.predict(items="texts.csv").items["confidence"]
    assert_allclose(pd.read_csv("new/items.csv")["confidence"], expected, atol=1e-5)
    assert pd.read_csv("who.csv", index_col="item").shape == (400, 10)
    with pytest.raises(annotrust.SettingError, match="would overwrite"):
        run("predict results labels.csv --out results")


def test_aggregate_builds_on_a_prior(result):
    pd.read_csv("labels.csv")[:4].to_csv("few.csv", index=False)

    run("aggregate few.csv --prior results/model.annotrust --out later")

    assert set(annotrust.load("later").annotators) == set(result.annotators.index)


def test_a_folder_without_results_is_named(result):
    with pytest.raises(annotrust.InputError, match=r"no result\.annotrust in elsewhere"):
        run("route elsewhere --budget 5")


def test_denoise_warns_of_formulas_and_never_replaces_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kept.csv").write_text("item,a,b\n1,+ve,+ve\n2,-ve,+ve\n")
    annotrust.aggregate("kept.csv", method="majority").write("results")

    assert "apostrophe" in CliRunner().invoke(app, ["denoise", "results"]).stderr
    run("denoise results --tables parquet")
    assert set(pd.read_parquet("results/kept.parquet")["label"]) == {"+ve"}
    with pytest.raises(annotrust.AnnotrustError, match="input"):
        run("denoise results --out .")
