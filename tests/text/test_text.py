import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import annotrust
from annotrust import InputError, report, simulate
from annotrust.core.words import words_of
from benchmarks import text as benchmark
from tests.kinds.text_case import word_error
from tests.report.reading import section_of
from tests.support import shared


def table(*items):
    rows = [(i, f"a{j}", text) for i, own in enumerate(items) for j, text in enumerate(own)]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def final(*texts, **options):
    return annotrust.aggregate(table(texts), answer="text", **options).items["label"].iloc[0]


@pytest.mark.parametrize(
    ("truth", "slips"),
    [
        (
            "The cat, Tom, sat down.",
            ("The hat, Tom, sat down.", "The cat, Tom, down.", "The cat, Tim, sat down."),
        ),
        (
            "今日は良い天気です。",
            ("今日は悪い天気です。", "今日わ良い天気です。", "今日は良い天気で。"),
        ),
        (
            "ذهب الولد إلى المدرسة",
            ("ذهب الوالد إلى المدرسة", "ذهب الولد على المدرسة", "ذهب الولد إلى"),
        ),
        ("मैं आज घर जा रहा हूँ", ("मैं कल घर जा रहा हूँ", "मैं आज घर आ रहा हूँ", "में आज घर जा रहा हूँ")),
        ("Pay $12.50 by 3/4", ("Pay $1250 by 3/4", "Pay $12.50 by 34", "Say $12.50 by 3/4")),
    ],
)
@pytest.mark.parametrize("options", [{"merge": True}, {"method": "rover"}])
def test_the_vote_finds_a_text_that_nobody_typed(truth, slips, options):
    assert final(*slips, **options) == truth


@given(st.text(max_size=30))
def test_the_spellings_of_a_texts_words_are_the_text(text):
    words = words_of(text)

    assert "".join(words.spellings).strip() == text.strip()


def test_an_answer_without_letters_is_an_answer():
    assert final(":)", ":)", ":(") == ":)"


def test_agreement_among_many_answers_is_that_of_all_pairs():
    rows = table(["same"] * 20 + [f"other{k}" for k in range(30)])

    found = annotrust.agreement(rows, answer="text").coefficients["value"]

    assert found["raw_agreement"] == pytest.approx(20 * 19 / (50 * 49), abs=0.02)


def test_a_tie_goes_to_the_word_that_is_known_from_other_items():
    typed = {"ann": ["the cat", "a cta", "my cat"], "bob": ["the cat", "a cat", "my cta"]}
    rows = pd.DataFrame(typed).melt(var_name="annotator", value_name="label", ignore_index=False)

    result = annotrust.aggregate(rows.reset_index(names="item"), answer="text", merge=True)

    assert result.items["label"].tolist() == ["the cat", "a cat", "my cat"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-$5", "$5"),
        ("–5", "5"),
        ("+5", "-5"),
        (".5", "5"),
        ("y - 2", "y * 2"),
        ("(5)", "5"),
        ("(5%)", "5%"),
        ("(1 200,50)", "1 200,50"),
        ("( 5 )", "5"),
        ("(US$5)", "US$5"),
        ("(R$ 5)", "R$ 5"),
        ("（500円）", "500円"),
        ("5 €-", "5 €"),
        ("- 5", "5"),
        ("5-", "5"),
        ("10²", "102"),
        ("C++", "C#"),
        ("net ($1,200.50)", "net $1,200.50"),
    ],
)
def test_signs_are_no_punctuation(one, other):
    assert words_of(one).keys != words_of(other).keys
    assert final(one, other, one) == one


@pytest.mark.parametrize(("n_good", "n_lazy"), [(1, 1), (2, 2), (2, 3)])
def test_those_who_type_the_same_everywhere_do_not_win(n_good, n_lazy):
    good = simulate.texts(n_items=40, n_annotators=2, per_item=2).annotations
    lazy = table(*[["inaudible"] * n_lazy] * 40).assign(annotator=lambda t: "z" + t["annotator"])
    lazy["item"] = "r" + (lazy["item"] + 1).astype(str)
    rows = pd.concat([good[good["annotator"] <= f"a{n_good}"], lazy])

    assert "inaudible" not in " ".join(annotrust.aggregate(rows, answer="text").items["label"])


def test_a_stock_reply_checks_nobody():
    typed = pd.DataFrame({"ann": "good", "bob": [f"word number {k}" for k in range(40)]})
    rows = typed.melt(var_name="annotator", value_name="label", ignore_index=False)

    result = annotrust.aggregate(rows.reset_index(names="item"), answer="text")

    assert result.annotators["flag"].tolist() == ["spammer", "too-few"]


def test_a_common_truth_is_no_stock_reply_because_a_guesser_differs():
    truth = ["0.00" if k % 10 < 7 else str(100 + 7 * k) for k in range(60)]
    typed = pd.DataFrame({"ann": truth, "bob": truth, "guesser": map(str, range(900, 960))})
    rows = typed.melt(var_name="annotator", value_name="label", ignore_index=False)

    result = annotrust.aggregate(rows.reset_index(names="item"), answer="text")

    assert result.items["label"].tolist() == truth
    assert result.annotators["accuracy"].round(1).tolist() == [1, 1, 0]


def test_an_answer_that_is_mostly_right_is_no_stock_reply():
    rows = table(*[["yes"] * 3] * 45, *[["no"] * 3] * 5, ["yes", "no", "yes"])

    assert annotrust.aggregate(rows, answer="text").items["label"][50] == "yes"


@pytest.mark.parametrize("head", ["file,text", "id,text", "path,sentence"])
def test_a_file_per_annotator(head, tmp_path):
    for who in "ab":
        (tmp_path / f"{who}.csv").write_text(f"{head}\n1.wav,Hello there\n2.wav,Good night")

    labels = annotrust.aggregate(tmp_path, answer="text").items["label"]

    assert labels.to_dict() == {"1.wav": "Hello there", "2.wav": "Good night"}


def test_one_very_short_true_text_counts_as_one_item():
    crowd = simulate.texts(n_items=200, n_words=30)
    gold = crowd.gold[:40].assign(label=["inaudible", *crowd.gold["label"][1:40]])

    error = annotrust.aggregate(crowd.annotations, answer="text", gold=gold).summary["error"]

    assert error["high"] < 0.15


def test_a_careful_typist_outweighs_two_careless_ones():
    crowd = simulate.texts(n_items=150, n_annotators=8, per_item=8)
    last = [("z", "a1", "red fox"), ("z", "a7", "red box"), ("z", "a8", "red box")]
    rows = pd.concat([crowd.annotations, pd.DataFrame(last, columns=crowd.annotations.columns)])

    results = (annotrust.aggregate(rows, answer="text", method=m) for m in ("auto", "majority"))

    assert [result.items["label"]["z"] for result in results] == ["red fox", "red box"]


def test_evaluate_gives_the_word_error_rate():
    crowd = simulate.texts(n_items=60, per_item=2)
    result = annotrust.aggregate(crowd.annotations, answer="text")
    found = map(word_error, result.items["label"][crowd.gold["item"]], crowd.gold["label"])

    scores = annotrust.evaluate(result, crowd.gold)

    assert scores.loc["error"].iloc[0] == pytest.approx(100 * np.mean(list(found)))


def test_real_transcriptions():
    rows, gold = benchmark.load(shared("data/text/crowdspeech-clean"))

    result = annotrust.aggregate(rows, answer="text")

    assert benchmark.error_of(result.items["label"], gold) <= 6.6
    assert benchmark.honesty(result, gold)["Texts: calibration error"] < 8


def test_real_translations_get_somebodys_own():
    rows, gold = benchmark.load(shared("data/text/crowdwsa-j1"))

    labels = annotrust.aggregate(rows, answer="text").items["label"]

    assert benchmark.error_of(labels, gold) <= 62.5
    assert {*labels.items()} <= {*zip(rows["item"], rows["label"].str.strip(), strict=True)}


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "cc", "d"]), max_size=6), min_size=1, max_size=5)
)
def test_rover_gives_crowd_kits_texts(answers):
    from crowdkit.aggregation import ROVER as Theirs

    from annotrust.compat.crowdkit.aggregation import ROVER

    rows = table(map(" ".join, answers)).set_axis(["task", "worker", "text"], axis=1)

    ours, theirs = (rover(str.split, " ".join).fit_predict(rows) for rover in (ROVER, Theirs))

    pd.testing.assert_series_equal(ours, theirs)


def test_label_studios_text_area_is_read_and_written(tmp_path):
    def result(lines):
        return [
            {"from_name": "said", "to_name": "audio", "type": "textarea", "value": {"text": lines}}
        ]

    typed = (["Hello there", "Bo"], ["Hello there", "Bo"], ["Yellow there"])
    annotations = [{"completed_by": k, "result": result(lines)} for k, lines in enumerate(typed)]
    task = {"id": 7, "data": {"audio": "a.wav"}, "annotations": annotations}
    (path := tmp_path / "export.json").write_text(json.dumps([task]))

    annotrust.aggregate(path).write(tmp_path / "out", export="label-studio")

    (prediction,) = json.loads((tmp_path / "out/label_studio_predictions.json").read_text())
    assert (prediction["task"], prediction["result"]) == (7, result(["Hello there\nBo"]))


def test_transcripts_are_not_taken_for_classes():
    with pytest.raises(InputError, match="--answer text"):
        annotrust.aggregate(simulate.texts(n_items=30).annotations)


def test_a_very_long_answer_is_refused():
    with pytest.raises(InputError, match="a1 to item 0 has 10,001 words"):
        final("short", "word " * 10_001)


def test_the_report_shows_how_each_answer_differs():
    rows = table(["a <b> cat sat", "a <b> cat sat", "a <b> hat sat", "a <b> cat sat down"])

    html = report.render(annotrust.aggregate(rows, answer="text"))

    assert "<mark>hat</mark>" in html and "<ins>down</ins>" in html
    assert "a <b>" not in section_of(html, "review")


def typed(true, seed, slips=0.04, stops=False):
    """The true sentences with some words misheard, or only their first 30 to 70%."""
    rng, texts = np.random.default_rng(seed), []
    for words in true["label"].str.split():
        words = words[: round(len(words) * rng.uniform(0.3, 0.7))] if stops else words
        texts.append(" ".join("hm" if rng.random() < slips else word for word in words))
    return true.assign(label=texts, annotator=f"a{seed}")


@pytest.fixture
def sentences():
    words = np.random.default_rng(0).integers(500, size=(100, 20))
    return pd.DataFrame(
        {"item": range(100), "label": [" ".join(f"w{k}" for k in w) for w in words]}
    )


def mean_error(result, true):
    return np.mean([*map(word_error, result.items["label"], true["label"])])


@pytest.mark.parametrize("n_lazy", [1, 2])
def test_those_who_stop_halfway_do_not_cut_the_text_short(n_lazy, sentences):
    lazy = [typed(sentences, 2 + k, stops=True) for k in range(n_lazy)]

    result = annotrust.aggregate(pd.concat([typed(sentences, 1), *lazy]), answer="text")

    assert mean_error(result, sentences) < 0.08
    assert result.annotators["accuracy"].idxmax() == "a1"


@pytest.mark.parametrize("n_sound", [1, 2])
def test_one_who_always_adds_an_ending_does_not_lengthen_the_text(n_sound, sentences):
    rows = [typed(sentences, k) for k in range(n_sound + 1)]
    rows[0]["label"] += " thank you all for watching"

    result = annotrust.aggregate(pd.concat(rows), answer="text")

    assert mean_error(result, sentences) < 0.06 / n_sound


def test_gold_counts_for_more_than_the_agreement_of_copies(sentences):
    machine = typed(sentences, 2, slips=0.25)
    rows = pd.concat([typed(sentences, 1), machine, machine.assign(annotator="paste")])

    result = annotrust.aggregate(rows, answer="text", gold=sentences[:30])

    assert mean_error(result, sentences) < 0.05


@pytest.mark.parametrize(
    "cut", [lambda x: " ".join(x.split()[:12]), lambda x: x[:55]], ids=["words", "characters"]
)
def test_two_that_stop_at_one_limit_do_not_cut_the_text_short(cut, sentences):
    sentences.loc[::4, "label"] = sentences["label"].str[:35]
    rows = [typed(sentences, k) for k in (1, 2, 3)]
    for own in rows[1:]:
        own["label"] = own["label"].map(cut)

    assert mean_error(annotrust.aggregate(pd.concat(rows), answer="text"), sentences) < 0.08


@pytest.mark.parametrize("n_sound", [1, 2])
def test_a_recogniser_that_loops_does_not_lengthen_the_text(n_sound, sentences):
    rows = [typed(sentences, k) for k in range(n_sound + 1)]
    rows[0].loc[::2, "label"] += rows[0]["label"].str.extract(r"((?: \w+){3})$")[0] * 4

    assert mean_error(annotrust.aggregate(pd.concat(rows), answer="text"), sentences) < 0.06


def test_texts_that_all_end_alike_are_not_cut_short_either(sentences):
    sentences["label"] += " with kind regards"
    rows = pd.concat([typed(sentences, 1), *(typed(sentences, k, stops=True) for k in (2, 3))])

    assert mean_error(annotrust.aggregate(rows, answer="text"), sentences) < 0.08


def test_gold_can_show_that_the_shorter_answers_are_whole(sentences):
    rows = [typed(sentences, k) for k in (1, 2)]
    rows[1]["label"] += " " + typed(sentences[::-1], 3, stops=True)["label"].to_numpy()

    result = annotrust.aggregate(pd.concat(rows), answer="text", gold=sentences[:20])

    assert mean_error(result, sentences) < 0.05


def test_two_short_answers_outvote_a_chatty_one():
    rows = table(*((f"city{k}", f"city{k}", f"city{k} is my guess {k}") for k in range(30)))

    result = annotrust.aggregate(rows, answer="text")

    assert result.items["label"].tolist() == [f"city{k}" for k in range(30)]


@pytest.mark.parametrize("step", [1, 3])
def test_answers_of_one_length_are_not_taken_for_cut_off(step, sentences):
    rows = [typed(sentences, k, slips=0) for k in range(4)]
    rows[0].loc[::step, "label"] += (
        " " + typed(sentences[::-1], 9, stops=True)["label"][::step].to_numpy()
    )

    assert mean_error(annotrust.aggregate(pd.concat(rows), answer="text"), sentences) == 0
