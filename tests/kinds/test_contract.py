"""What every kind of answer promises, checked the same way for each."""

import json
import pickle
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import annotrust
from annotrust import AnnotrustError, report
from annotrust.cli.app import app
from annotrust.kinds.registry import DEFAULT, KINDS
from tests.api.stored_cases import KEPT
from tests.kinds.cases import case_of, figures, kept_folders, run
from tests.kinds.stored import contents

ITEM_COLUMNS = ("item", "left", "right")
# The methods for choice have a contract of their own, in tests/test_contract.py.
METHODS = [
    (answer, method)
    for answer, kind in KINDS.items()
    for method in (["auto"] if kind is DEFAULT else kind.methods)
]
each_kind = pytest.mark.parametrize("answer", KINDS)
each_method = pytest.mark.parametrize(("answer", "method"), METHODS)


@cache
def fitted(answer, method="auto"):
    return run(answer, method=method)


def check_shape(result):
    kind = KINDS[result.summary["answer"]]
    assert isinstance(result, annotrust.Result)
    assert list(result.items.index) == list(result.data.items)
    assert list(result.annotators.index) == list(result.data.annotators)
    assert result.annotations["reliability"].between(0, 1 + 1e-9).all()
    assert result.annotators["flag"].isin(kind.flags).all()
    assert result.annotators["reason"].str.endswith(".").all()
    assert list(result.summary["agreement"]) == list(kind.coefficients)
    json.dumps(result.summary, allow_nan=False)


def check_same(found, expected):
    for name in ("items", "annotators", "annotations"):
        assert_frame_equal(getattr(found, name), getattr(expected, name), rtol=1e-6, atol=1e-9)


def renamed(table, rename):
    columns = [name for name in (*ITEM_COLUMNS, "annotator") if name in table]
    changed = {name: table[name].map(rename) for name in columns}
    if "left" in table and "label" in table:  # The label of a pair may be its winner's id.
        is_id = (table["label"] == table["left"]) | (table["label"] == table["right"])
        changed["label"] = table["label"].mask(is_id, table["label"].map(rename))
    return table.assign(**changed)


def run_renamed(answer, rename, **options):
    case = case_of(answer)
    tables = {k: renamed(v, rename) for k, v in case.options.items() if isinstance(v, pd.DataFrame)}
    return run(answer, renamed(case.annotations, rename), **tables, **options)


@each_method
def test_row_order_and_a_second_run_change_nothing(answer, method):
    shuffled = case_of(answer).annotations.sample(frac=1, random_state=0)

    check_shape(fitted(answer, method))
    check_same(run(answer, shuffled, method=method), fitted(answer, method))


@each_method
def test_renamed_ids_keep_their_figures(answer, method):
    def rename(name):
        return f"é {name}"

    result, expected = run_renamed(answer, rename, method=method), fitted(answer, method)

    for name in ("items", "annotators"):
        found, wanted = (getattr(r, name).select_dtypes("number") for r in (result, expected))
        assert_frame_equal(found, wanted.rename(index=rename).loc[found.index], rtol=1e-4)


@each_kind
def test_a_seed_gives_the_same_result_again(answer):
    check_same(run(answer, seed=7), run(answer, seed=7))


@each_method
@pytest.mark.parametrize("design", ["one annotator", "no overlap", "one answer"])
def test_thin_designs_give_a_result_with_a_warning(answer, method, design, tmp_path):
    table = case_of(answer).annotations
    about = table[[name for name in ITEM_COLUMNS if name in table]].astype(str)
    about = about.apply(lambda row: tuple(sorted(row)), axis=1)
    first = table["annotator"].groupby(about).transform("first")
    keep = {
        "one annotator": table["annotator"] == table["annotator"].iloc[0],
        "no overlap": table["annotator"] == first,
        "one answer": np.arange(len(table)) == 0,
    }[design]

    result = run(answer, table[keep], method=method, gold=None)

    check_shape(result)
    assert any("one annotator" in text or "overlap" in text for text in result.summary["warnings"])
    assert result.write(tmp_path)


@each_method
def test_what_is_saved_comes_back_whole(answer, method, tmp_path):
    result = fitted(answer, method)
    result.write(tmp_path)

    for loaded in (annotrust.load_result(tmp_path), pickle.loads(pickle.dumps(result))):
        check_same(loaded, result)
        assert loaded.summary == result.summary
    check_same(annotrust.load(tmp_path).predict(result.data), result.model.predict(result.data))


@pytest.mark.parametrize("folder", kept_folders().values(), ids=lambda folder: folder.name)
def test_files_of_an_earlier_release_say_what_they_did(folder):
    recorded = json.loads((folder / "figures.json").read_text(encoding="utf-8"))

    found = figures(annotrust.load_result(folder))

    for table, columns in recorded.items():
        for name, values in columns.items():
            assert_allclose(found[table][name], values, atol=1e-6, err_msg=f"{table}: {name}")


@pytest.mark.parametrize("folder", sorted(KEPT.glob("reviewed/*")), ids=lambda folder: folder.name)
def test_a_stored_result_keeps_its_labels_probabilities_and_known_answers(folder):
    recorded = json.loads((folder / "contents.json").read_text(encoding="utf-8"))

    assert contents(annotrust.load_result(folder)) == recorded


@each_method
def test_a_model_takes_newcomers(answer, method):
    case = case_of(answer)
    strangers = case.annotations.assign(annotator=case.annotations["annotator"].map("{}x".format))

    result = fitted(answer, method).model.predict(strangers, items=case.options.get("items"))

    check_shape(result)


@each_kind
def test_ids_stay_text_in_pages_and_can_be_withheld(answer, tmp_path):
    result = run_renamed(answer, lambda name: f"<b id=x>{name}")
    result.write(tmp_path / "named")
    result.write(tmp_path / "withheld", pseudonyms=True)

    named, withheld = ((tmp_path / n / "report.html").read_text() for n in ("named", "withheld"))
    assert "<b id=x>" not in named + result._repr_html_()
    for annotator in result.data.annotators:
        assert annotator.replace("<", "&lt;").replace(">", "&gt;") + "<" not in withheld


@each_kind
def test_agreement_has_intervals_around_the_summarys_figures(answer):
    result = fitted(answer)

    table = annotrust.agreement(result).coefficients.dropna()

    assert len(table) and (table["low"] <= table["high"]).all()
    assert_allclose(table["value"], [result.summary["agreement"][name] for name in table.index])


@each_kind
def test_a_sheet_with_its_suggestions_as_rulings_is_taken_back(answer, tmp_path):
    sheet = annotrust.review(fitted(answer), doubtful=3, sample=4, out=tmp_path)

    result = run(answer, rulings=sheet.assign(ruling=sheet["suggestion"]))

    check_shape(result)
    assert result.summary["n_rulings"] == len(sheet) == 7


@each_kind
def test_whatever_a_kind_cannot_do_is_refused_in_words(answer, tmp_path):
    result, data = fitted(answer), fitted(answer).data
    calls = [
        *(getattr(report, name) for name in report.__all__ if name != "plot_confusion"),
        *(annotrust.shares, annotrust.settled, annotrust.confused_classes),
        lambda result: annotrust.denoise(result, lowest=1),
        lambda result: annotrust.route(result, budget=2),
        lambda result: annotrust.evaluate(result, {data.items[0]: "1"}),
        lambda result: annotrust.compare(data, methods="majority"),
        lambda result: annotrust.agreement(result).pairs(),
        lambda result: (result.probabilities, result.confusions),
        lambda result: result.confusion(data.annotators[0]),
        lambda result: result.explain(data.items[0]),
        lambda result: result.annotators_by("group"),
        lambda result: result.to_training_set(),
        lambda result: result.model.expected_accuracy(data),
        lambda result: result.write(tmp_path, export="mace"),
        lambda result: run(answer, prior=result.model),
        lambda result: run(answer, target=0.9, min_accuracy=0.5),
    ]
    for call in calls if answer != DEFAULT.name else ():
        with suppress(AnnotrustError):
            call(result)
    if "scheduler" not in KINDS[answer].options:
        with pytest.raises(AnnotrustError, match=f"scheduler is not available.*{answer}"):
            run(answer, scheduler="local")


@each_kind
def test_the_commands_run(answer, tmp_path):
    source, out = str(tmp_path / "answers.csv"), str(tmp_path / "out")
    case_of(answer).annotations.to_csv(source, index=False)
    commands = {
        "Agreement": ["aggregate", source, "--answer", answer, "--out", out, "--full-items"],
        " ok|too-few": ["audit", out, "--all"],
        "90% interval": ["agreement", out],
        "To rule on": ["review", out, "--sample", "3"],
        "Wrote": ["predict", out, source, "--out", str(tmp_path / "new")],
    }
    for expected, arguments in commands.items():
        ran = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert ran.exit_code == 0 and any(part in ran.output for part in expected.split("|"))
