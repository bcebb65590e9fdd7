"""Multi-select answers: the model against other routes to its figures, and reading."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import InputError, simulate
from annotrust.datasets import layouts
from annotrust.stats.calibration import FITTED
from tests.support import shared

ANSWERS = {
    ("i1", "ann"): ("a", "b"),
    ("i1", "bob"): ("a",),
    ("i2", "ann"): (),
    ("i2", "bob"): ("b", "c"),
}


def multi(source, **options):
    return annotrust.aggregate(source, answer="multi", **options)


def ticks_of(labels):
    return labels.str.get_dummies("|").drop(columns="(none)", errors="ignore")


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def answers_in(data):
    keys = zip(data.items[data.item], data.annotators[data.annotator], strict=True)
    return dict(zip(keys, data.sets(data.ticks), strict=True))


def test_the_posterior_is_bayes_rule_on_the_fitted_rates():
    taggers = simulate.selections(n_items=15, n_annotators=4, n_classes=3)
    result = multi(taggers.annotations)
    learned, ticks = result.model.parameters, ticks_of(taggers.annotations["label"]).to_numpy()

    who = result.data.annotators.get_indexer(taggers.annotations["annotator"])
    present, absent = (
        pd.DataFrame(np.where(ticks, rate[who], 1 - rate[who]))
        .groupby(taggers.annotations["item"])
        .prod()
        for rate in (learned["hit"], learned["false_alarm"])
    )
    present, absent = present * learned["share"], absent * (1 - learned["share"])

    raw = (present / (present + absent)).loc[result.items.index]
    voted = pd.DataFrame(ticks).groupby(taggers.annotations["item"]).mean().loc[raw.index]
    again, (of_model, of_vote) = result.model.predict(result.data), FITTED["multi"]["weights"]
    assert_allclose(again.fit.raw, raw)
    assert_allclose(again.probabilities, of_model * raw + of_vote * voted)


def test_rates_are_recovered_and_omissions_made_good():
    taggers = simulate.selections(n_items=2000)
    truth = ticks_of(taggers.gold["label"]).to_numpy(bool)

    result, vote = (multi(taggers.annotations, method=name) for name in ("auto", "majority"))

    assert_allclose(result.annotators["hit_rate"], taggers.habits["hit_rate"], atol=0.06)
    assert_allclose(
        result.annotators["false_alarm_rate"], taggers.habits["false_alarm_rate"], atol=0.015
    )
    assert f1(result.applies, truth) > f1(vote.applies, truth) + 0.02
    is_right = (result.applies == truth).all(axis=1)
    assert -0.08 < result.items["confidence"].mean() - is_right.mean() < 0.01


def test_content_and_company_mend_what_everyone_missed():
    rng = np.random.default_rng(0)
    truth = (rng.random((500, 2)) < 0.3)[:, [0, 0, 1]]
    names = np.array(["cloud", "rain", "wind"])
    rows = [
        (i, j, list(names[truth[i] & (rng.random(3) < 0.6)])) for i in range(500) for j in range(3)
    ]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    items = pd.DataFrame({"item": range(500), "text": np.where(truth[:, 2], "a gale", "so calm")})

    result = multi(frame, items=items)

    missed = truth & (result.data.counts == 0)
    absent = np.where(truth, np.nan, result.fit.posterior)
    for k in (1, 2):
        assert result.fit.posterior[missed[:, k], k].mean() > 5 * np.nanmean(absent[:, k])
    new = result.model.predict(
        items=pd.DataFrame({"item": ["x", "y"], "text": ["a gale", "so calm"]})
    )
    assert new.items["labels"].tolist() == [("wind",), ()]


def test_agreement_per_class_matches_the_krippendorff_package():
    table = simulate.selections(n_items=80).annotations
    ticks = ticks_of(table["label"]).set_index([table["annotator"], table["item"]])

    found = multi(table, method="majority").summary["class_agreement"]

    for name, column in ticks.items():
        assert found[name] == pytest.approx(krippendorff.alpha(column.unstack().to_numpy(float)))


def test_those_who_tick_blindly_or_nothing_are_flagged():
    table = simulate.selections(n_items=600, per_item=5).annotations
    blind = simulate.selections(n_items=600, per_item=5, seed=1).annotations["label"]
    table["label"] = table["label"].mask(table["annotator"] == "a1", blind)
    table["label"] = table["label"].mask(table["annotator"] == "a2", "(none)")

    flags = multi(table).annotators["flag"]

    assert list(flags.index[flags != "ok"]) == ["a1", "a2"]


def long(spell):
    return pd.DataFrame(
        [(*key, spell(names)) for key, names in ANSWERS.items()],
        columns=["item", "annotator", "label"],
    )


LAYOUTS = {
    "bar": long(lambda names: "|".join(names) or "(none)"),
    "comma": long(lambda names: ", ".join(names) or "(None)"),
    "lists": long(list),
    "JSON": long(json.dumps),
    "a row per tick": long(lambda names: list(names) or ["(none)"]).explode("label"),
    "a column per option": long(str)
    .drop(columns="label")
    .assign(a=["x", "x", "", ""], b=[1, 0, 0, 1], c=[False, False, False, True]),
    "a column per annotator": pd.DataFrame(
        {"item": ["i1", "i2"], "ann": ["a;b", "(none)"], "bob": ["a", "b; c"]}
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", [None, "csv", "jsonl"])
def test_every_layout_gives_the_same_answers(layout, suffix, tmp_path):
    source = LAYOUTS[layout]
    if suffix:
        text = (
            source.to_csv(index=False)
            if suffix == "csv"
            else source.to_json(orient="records", lines=True)
        )
        (source := tmp_path / f"ticks.{suffix}").write_text(text)

    assert answers_in(annotrust.read(source, answer="multi")) == ANSWERS


def test_an_ignored_column_of_boxes_is_no_class():
    table = LAYOUTS["a column per option"].assign(checked=1)

    assert answers_in(annotrust.read(table, answer="multi", ignore="checked")) == ANSWERS


def test_a_comma_in_a_name_is_no_separator_unless_declared():
    table = long(lambda names: "no, never" if len(names) > 1 else "yes")

    assert list(annotrust.read(table, answer="multi").classes) == ["no, never", "yes"]
    assert list(annotrust.read(table, answer="multi", separator=",").classes) == [
        "never",
        "no",
        "yes",
    ]


def prodigy(answers, path):
    options = [{"id": name, "text": name} for name in "abc"]
    records = [
        {
            "text": item,
            "_input_hash": int(item[1:]),
            "_task_hash": int(item[1:]),
            "_annotator_id": who,
        }
        | {"options": options, "accept": names, "answer": "accept", "_view_id": "choice"}
        for (item, who), names in answers.items()
    ]
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_an_export_with_several_ticks_is_read_as_multi(tmp_path):
    data = annotrust.read(prodigy(ANSWERS, tmp_path / "export.jsonl"))

    assert list(answers_in(data).values()) == list(ANSWERS.values())


@pytest.mark.parametrize("is_export", [True, False])
def test_a_stray_double_tick_can_be_skipped(is_export, tmp_path):
    answers = {(f"i{i}", who): ("ab"[i % 2],) for i in range(20) for who in ("ann", "bob")}
    answers["i3", "bob"] = ("a", "b")
    rows = [(*key, "|".join(names)) for key, names in answers.items()]
    source = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    source = prodigy(answers, tmp_path / "export.jsonl") if is_export else source

    with pytest.raises(InputError, match=r"(?s)--answer multi.*--skip-multiple"):
        annotrust.read(source)
    data = annotrust.read(source, skip_multiple=True)

    assert (len(data), list(data.classes)) == (39, ["a", "b"])
    assert "Left out 1 answer with several classes ticked." in data.warnings


def test_gold_may_be_partial_and_a_ruling_is_whole():
    gold = pd.DataFrame({"item": ["i1", "i1"], "class": ["a", "c"], "value": [0, 1]})

    result = multi(LAYOUTS["bar"], gold=gold, rulings={"i2": ["a"]})

    assert result.probabilities.loc["i1", ["a", "c"]].tolist() == [0, 1]
    assert 0 < result.probabilities.loc["i1", "b"] < 1
    assert result.items.loc["i2", ["labels", "confidence"]].tolist() == [("a",), 1]
    with pytest.raises(InputError, match="'d' is none of the classes"):
        multi(LAYOUTS["bar"], rulings={"i2": "a|d"})


def test_real_volunteers_beat_the_vote():
    folder = shared("data/multi/sonyc")
    gold = pd.read_csv(folder / "gold.csv").set_index(["item", "class"])["value"] == 1

    found = multi(folder / "annotations.csv").probabilities.stack()[gold.index] > 0.5

    assert f1(found, gold) > 0.84


def test_the_public_sets_layouts(tmp_path):
    def original(name, text):
        (tmp_path / name).write_text(text)
        return layouts.Original(name, tmp_path / name)

    ecg = layouts.tracings(original("a", "AF,ST\n1,1\n0,0\n"), original("g", "AF,ST\n1,0\n0,1\n"))
    header = "audio_filename,annotator_id,1-1_hum_presence,1-X_other_presence,2-1_drill_presence"
    header += ",1-1_hum_proximity"
    rows = "r.wav,7,0,1,1,far,1,0\nr.wav,0,0,0,0,-1,0,0\nr.wav,-1,1,0,0,near,1,0\n"
    sonyc = layouts.street_sounds(
        original("s", f"{header},1_engine_presence,2_impact_presence\n{rows}")
    )

    assert ecg["annotations"].to_numpy().tolist() == [
        ["e001", "w001", "AF|ST"],
        ["e002", "w001", "(none)"],
    ]
    assert ecg["gold"]["label"].tolist() == ["AF", "ST"]
    assert sonyc["annotations"].to_numpy().tolist() == [["r", 7, "engine|impact"]]
    assert sonyc["gold"].to_numpy().tolist() == [["r", "(none)"]]


def test_partial_gold_is_no_part_of_the_sample_and_may_have_skips():
    taggers = annotrust.simulate.selections(n_items=60)
    value = taggers.gold["label"].str.contains("c1").astype(int).astype(object)
    gold = taggers.gold[["item"]].assign(**{"class": "c1", "value": ["unsure", *value[1:]]})[:30]

    result = annotrust.aggregate(taggers.annotations, answer="multi", gold=gold)

    assert result.summary["n_gold"] == 29 and not annotrust.aggregate(result.data).summary["alerts"]
    assert "Search classes" in annotrust.report.render(result)
    with pytest.raises(annotrust.InputError, match="whole set"):
        annotrust.aggregate(taggers.annotations, answer="multi", rulings=gold)
