"""What every kind of answer promises, checked the same way for each."""

import inspect
import json
import pickle
from dataclasses import replace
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
from annotrust.registry import DEFAULT, KINDS
from tests.api.stored_cases import KEPT
from tests.kinds.cases import case_of, figures, run
from tests.kinds.stored import contents
from tests.kinds.studies import study_type

ITEM_COLUMNS = ("item", "left", "right")
# The methods for choice have a contract of their own, in tests/test_contract.py.
METHODS = [
    (answer, method)
    for answer, kind in KINDS.items()
    for method in (["auto"] if answer == DEFAULT else kind.methods)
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
    assert result.annotators["flag"].isin(result.auditor.flags).all()
    assert result.annotators["reason"].str.endswith(".").all()
    assert list(result.summary["agreement"]) == list(kind.measure.coefficients)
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


@pytest.mark.parametrize("folder", sorted(KEPT.glob("v2/*")), ids=lambda folder: folder.name)
def test_files_of_an_earlier_release_say_what_they_did(folder):
    recorded = json.loads((folder / "figures.json").read_text(encoding="utf-8"))

    found = figures(annotrust.load_result(folder))

    for table, columns in recorded.items():
        # A stored model predicts under today's calibration.
        atol = 0.25 if table == "predicted" and folder.name.endswith("auto") else 1e-6
        for name, values in columns.items():
            assert_allclose(found[table][name], values, atol=atol, err_msg=f"{table}: {name}")


@pytest.mark.parametrize("folder", sorted(KEPT.glob("reviewed/*")), ids=lambda folder: folder.name)
def test_a_stored_result_keeps_its_labels_probabilities_and_known_answers(folder):
    recorded = json.loads((folder / "contents.json").read_text(encoding="utf-8"))

    found = contents(annotrust.load_result(folder))

    # These two are worked out on opening, under today's calibration.
    if table := {"multi": "items", "pair": "pairs"}.get(folder.name.split("-")[1]):
        place = recorded[table]["columns"].index("confidence")
        for row in (*found[table]["data"], *recorded[table]["data"]):
            del row[place]
    assert found == recorded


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


@cache
def grouped(answer):
    """A study with two groups of items."""
    study = study_type(answer).simulated(0)
    items = study.blind.items.index.to_frame(index=False) if study.items is None else study.items
    return replace(study, items=items.assign(team=np.resize(["red", "red", "blue"], len(items))))


HAVE_CLASSES = {"choice", "rating", "multi"}
PLOTS = ("annotators", "calibration", "confidence", "review", "topics")
ONLY_FOR = [
    (HAVE_CLASSES, lambda result: result.probabilities),
    (HAVE_CLASSES, annotrust.shares),
    ({"choice"}, annotrust.confused_classes),
    ({"choice"}, lambda result: annotrust.agreement(result).pairs()),
    ({"choice"}, lambda result: result.confusions),
    ({"choice"}, lambda result: result.explain(result.data.items[0])),
    ({"choice"}, lambda result: result.to_training_set()),
    ({"choice"}, lambda result: result.model.expected_accuracy(result.data)),
    ({"choice"}, lambda result: report.plot_confusion(result, result.data.annotators[0])),
]


@each_kind
def test_what_the_manual_lists_as_exceptions_is_refused_in_words(answer):
    for able, call in ONLY_FOR:
        if answer in able:
            assert call(fitted(answer)) is not None
        else:
            with pytest.raises(annotrust.UnsupportedDataError, match=r"not available|no probab"):
                call(fitted(answer))
    for name in PLOTS if answer != DEFAULT else ():
        with pytest.raises(annotrust.UnsupportedDataError, match=f"plot_{name} is not available"):
            getattr(report, f"plot_{name}")(fitted(answer))
    if answer != DEFAULT:
        with pytest.raises(AnnotrustError, match=f"scheduler is not available.*{answer}"):
            run(answer, scheduler="local")


@each_kind
def test_a_result_is_a_declared_class_that_can_be_inspected(answer):
    members = dict(inspect.getmembers(result := fitted(answer)))

    assert getattr(annotrust, type(result).__name__) is type(result)
    assert members["items"] is result.items and not hasattr(result, "no_such_table")
    assert "<h1" in report.render(result) and report.plot_agreement(result).axes


@each_kind
def test_evaluate_and_compare_give_the_figure_that_is_worked_out_apart(answer):
    study = grouped(answer)
    scale = 1 if answer == "rating" else 100

    scores = annotrust.evaluate(study.blind, study.gold).loc[study.key]
    options = {"answer": answer, "items": study.items, "methods": ["auto", study.baseline]}
    table = annotrust.compare(study.annotations, gold=study.gold, **options)

    assert scores["low"] < scores["value"] < scores["high"]
    assert scores["value"] == pytest.approx(scale * study.figure(study.blind), rel=2e-3)
    assert table.loc["auto", study.key] == pytest.approx(scores["value"])
    assert (
        table.loc["auto", "agrees_with_auto"] == 100 > table.loc[study.baseline, "agrees_with_auto"]
    )


@each_kind
def test_nobody_vouches_for_their_own_answers(answer):
    study = grouped(answer)
    alone = study.annotations[lambda rows: rows["annotator"] == rows["annotator"].iloc[0]]

    result = annotrust.aggregate(alone, answer=answer, items=study.items, min_accuracy=0.3)

    assert result.annotators[["flag", "bar"]].to_numpy().tolist() == [["too-few", "cannot-tell"]]


@each_kind
def test_a_minimum_sorts_annotators_by_the_interval_of_the_kinds_own_figure(answer):
    study = grouped(answer)
    name = study.blind.auditor.columns[0].name
    bar = min(study.blind.annotators[f"{name}_high"].min() + 0.01, 1)

    table = study.run(min_accuracy=bar).annotators

    assert table.index[table["bar"] == "below"].equals(table.query(f"{name}_high < {bar}").index)
    assert (table["bar"] == "above").equals(table[f"{name}_low"] >= bar)
    assert table["reason"].str.contains("Below the minimum").any()


def spoiled(study, rows):
    """The annotations, with another answer in these rows."""
    table = study.annotations
    if "left" in table:
        other = table["left"].where(table["label"] != table["left"], table["right"])
    else:
        labels = np.unique(table["label"].dropna())
        other = table["label"].map(
            dict(zip(labels, np.roll(labels, len(labels) // 2), strict=True))
        )
    return table.assign(label=table["label"].mask(rows, other))


@each_kind
def test_work_that_is_bad_in_one_group_late_or_too_fast_is_found(answer):
    study = grouped(answer)
    name, table = study.blind.auditor.columns[0].name, study.annotations
    who = study.blind.annotators[f"{name}_low"].idxmax()
    is_red = (
        table[table.columns.intersection(ITEM_COLUMNS)]
        .isin([*study.items.query("team == 'red'")["item"]])
        .all(axis=1)
    )
    is_theirs = table["annotator"] == who
    order = table.groupby([c for c in ITEM_COLUMNS if c in table]).ngroup() + 10**4 * is_red
    timed = spoiled(study, is_theirs & is_red).assign(
        time=pd.Timestamp("2026-01-01") + pd.to_timedelta(order, "s"),
        duration=np.where(is_theirs, 2, 30),
    )

    result = replace(study, annotations=timed).run(time="time", duration="duration")

    by_team, rows = result.annotators_by("team").loc[who], result.annotators
    assert by_team.loc["red", f"{name}_high"] < by_team.loc["blue", name]
    assert rows.index[rows["too_fast"]].tolist() == rows.index[rows["change"] < 0].tolist() == [who]


@each_kind
def test_denoising_leaves_every_item_a_whole_answer_and_can_be_read_again(answer):
    study = grouped(answer)

    split = annotrust.denoise(study.blind, lowest=1)

    again = replace(study, annotations=split.kept).run()
    assert len(split.kept) + len(split.removed) == len(study.annotations) > len(split.kept)
    assert again.data.as_votes().per_item.all()
    assert split.removed["score"].mean() < study.blind.annotations["reliability"].mean()
    if "item" in split.kept:
        assert split.kept.merge(split.removed, on=["item", "annotator"]).empty


@pytest.mark.parametrize("answer", [name for name in KINDS if name != "pair"])
def test_a_plan_keeps_to_its_terms_and_goes_to_the_least_sure(answer):
    result = grouped(answer).blind

    plan = annotrust.route(result, budget=30, capacity=10)

    assert len(plan) == 30 and plan["annotator"].value_counts().max() <= 10
    assert plan.merge(result.annotations, on=["item", "annotator"]).empty
    assert result.items["confidence"][plan["item"]].mean() < result.items["confidence"].mean()
    assert not result.annotators["flag"][plan["annotator"]].eq("spammer").any()


@pytest.mark.parametrize("answer", ["rating", "multi"])
def test_shares_from_a_review_cover_the_truth(answer):
    study, held = study_type(answer).simulated(0, misled=0.2), []
    truth = study.gold["label"]
    truth = truth.round().astype(int).astype(str) if answer == "rating" else truth
    truth = truth.str.get_dummies().mean().drop("(none)", errors="ignore").to_numpy()
    for seed in range(6):
        table = annotrust.shares(study.run(rulings=study.reviewed(seed)))
        held += list((table["low"] <= truth) & (truth <= table["high"]))

    assert np.mean(held) >= 0.8 and (table["high"] - table["low"]).mean() < 0.15


@each_kind
def test_a_method_of_ones_own_can_be_registered_and_loaded(answer, tmp_path, monkeypatch):
    methods = KINDS[answer].methods
    own = type("Own", (methods["auto"],), {"name": "own"})
    monkeypatch.setitem(methods, "own", own)  # So that it is taken out after the test.
    del methods["own"]

    annotrust.methods.register(own)
    run(answer, method="own").write(tmp_path)

    assert type(annotrust.load_result(tmp_path).model.method) is own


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
