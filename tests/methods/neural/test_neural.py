"""`neural` as users call it."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

import annotrust
from annotrust import InputError, SettingError, UnsupportedDataError, simulate
from annotrust.methods import MACE, Neural
from tests.support import accuracy, hub_encoder

BRIEF = {"folds": 1, "pretrain_steps": 3, "inner_steps": 2, "max_iter": 1}


def fit(crowd, method, items=None, **options):
    items = crowd.items if items is None else items
    return annotrust.aggregate(crowd.annotations, items=items, method=method, **options)


def truth(crowd):
    return crowd.gold.set_index("item")["label"]


@pytest.fixture(scope="module")
def small():
    return simulate.crowd("text", "graded", n_items=30)


@pytest.fixture(scope="module")
def reviews():
    crowd = simulate.crowd("text", "topic-experts", n_items=800, labels_per_item=4)
    return crowd, fit(crowd, "neural")


def test_the_defaults_learn_who_knows_which_topic(reviews):
    crowd, result = reviews
    new = simulate.crowd("text", n_items=200, seed=1)

    expected = result.model.expected_accuracy(new.items).groupby(new.topics, observed=True).mean()

    assert accuracy(result, truth(crowd)) > accuracy(fit(crowd, "ibcc"), truth(crowd)) + 0.05
    assert result.fit.converged
    experts = expected.filter(like="expert").idxmax()
    assert experts.tolist() == [name.partition("-")[0] for name in experts.index]
    assert accuracy(result.model.predict(items=new.items), truth(new)) > 0.6


def test_the_classifier_is_not_believed_on_meaningless_content():
    crowd = simulate.crowd("plain", 5, n_items=400, labels_per_item=3)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 60))).add_prefix("x")

    result = fit(crowd, "neural", items=noise.assign(item=crowd.gold["item"]))

    assert result.fit.details["classifier_trust"] < 0.3
    assert accuracy(result, truth(crowd)) > accuracy(fit(crowd, "ibcc"), truth(crowd)) - 0.02


@pytest.mark.parametrize("mode", ["joint", "alternating", "em"])
def test_narrow_experts_are_reliable_on_their_own_class_alone(mode):
    panel = simulate.expert_panel("012", accuracy=0.45)
    crowd = simulate.crowd("3-class", panel, n_items=450)
    quicker = {"width": 16, "estimator_width": 16, "learning_rate": 0.02, "pretrain_steps": 100}

    result = fit(crowd, Neural.paper("numbers", mode=mode, max_iter=5, inner_steps=20, **quicker))

    scores = result.annotations.join(truth(crowd).rename("true"), on="item")
    table = scores.pivot_table("reliability", "annotator", "true").filter(like="narrow", axis=0)
    assert np.diag(table).min() > 0.85
    assert table.to_numpy()[~np.eye(3, dtype=bool)].max() < 0.4
    assert accuracy(result, truth(crowd)) > accuracy(fit(crowd, "dawid-skene"), truth(crowd))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"estimator_input": "features"},
        {"estimator_input": "none"},
        {"representation": "mean"},
        {"representation": "lstm"},
        {"representation": "mean", "word_vectors": "file"},
        {"representation": "lstm", "word_vectors": "file"},
        {"encoder": "hub", "start": MACE(max_iter=5)},
    ],
    ids=lambda options: "-".join(map(str, options.values()))[:16],
)
@pytest.mark.parametrize("pairs", [False, True])
def test_a_saved_model_repeats_the_fit(small, options, pairs, tmp_path, monkeypatch):
    items, options = small.items.assign(size=np.arange(30)), dict(options)
    items.loc[0, ["text", "size"]] = "", np.nan
    if pairs:
        items["text_pair"] = items["text"][::-1].to_numpy()
    if "word_vectors" in options:
        options["word_vectors"] = tmp_path / "vectors.txt"
        options["word_vectors"].write_text("the 1 0\nbut 0 1\ncamera 2 2\n")
    if "encoder" in options:
        monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path))
        options["encoder"] = hub_encoder()
    result = fit(small, Neural(**BRIEF, **options), items)
    result.model.save(tmp_path / "model")
    model = annotrust.load(tmp_path / "model")

    # Other company and another order must not change how an item is read.
    again = model.predict(small.annotations[50:], items=items[10:][::-1])

    assert_allclose(again.probabilities, result.probabilities[10:], atol=1e-5)
    expected = result.measure.expected_accuracy.reshape(30, 5)
    assert_allclose(model.expected_accuracy(items), expected, atol=1e-5)
    assert json.loads(json.dumps(result.model.method.settings())) == model.method.settings()


def test_a_newcomer_is_the_average_annotator(reviews):
    crowd, result = reviews

    judged = result.model.predict(crowd.annotations.assign(annotator="new")[::4], items=crowd.items)

    assert judged.measure.expected_accuracy.mean() == pytest.approx(crowd.accuracy.mean(), abs=0.1)


def test_a_module_is_copied_and_must_be_given_again_after_loading(small, tmp_path):
    def module():
        return torch.nn.Sequential(torch.nn.LazyLinear(7), torch.nn.BatchNorm1d(7))

    mine = module()
    result = fit(small, Neural(module=mine, **BRIEF))
    result.write(tmp_path)
    model = annotrust.load(tmp_path)

    assert mine[0].has_uninitialized_params()
    with pytest.raises(SettingError, match="give a loaded model the module again"):
        model.predict(items=small.items)
    with pytest.raises(SettingError, match="other networks"):
        replace(model, method=Neural(**BRIEF)).predict(items=small.items)
    model = replace(model, method=replace(model.method, module=module()))
    again = model.predict(small.annotations, items=small.items)
    assert_allclose(again.probabilities, result.probabilities, atol=1e-5)


def test_pre_training_follows_the_given_labels():
    crowd = simulate.crowd("3-class", "experts", n_items=90)
    shifted = truth(crowd).map({"0": "1", "1": "2", "2": "0"})

    result = fit(crowd, Neural(start=shifted, folds=1, max_iter=0))

    assert accuracy(result.model.predict(items=crowd.items), shifted) > 0.9
    assert result.summary["settings"]["start"] == "given labels"


def test_gold_is_judged_without_its_gold_too(small):
    gold = truth(small)[:6]

    result = fit(small, Neural(**BRIEF | {"folds": 2}), gold=gold)

    assert_allclose(result.items["confidence"][gold.index], 1)
    assert result.fit.held_out.shape == (6, 3)
    assert result.fit.held_out.max() < 1


def test_the_seed_matters_and_the_global_one_is_left_alone(small):
    state = torch.get_rng_state()

    first, second = (fit(small, Neural(**BRIEF), seed=seed) for seed in (0, 1))
    first.model.predict(items=small.items)

    assert not np.allclose(first.probabilities, second.probabilities)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "both"}, "mode must be one of"),
        ({"dropout": 1}, "below 1"),
        ({"folds": 0}, "above 0"),
        ({"word_vectors": "glove.txt"}, "needs representation"),
        ({"encoder": "some", "representation": "lstm"}, "leave representation out"),
        ({"device": "abacus"}, "cannot be used"),
        ({"start": "kos"}, "set another start"),
        ({"start": [0, 1]}, "Series of labels"),
        ({"start": pd.Series({"t1": "sad"})}, "no annotator gave: 'sad'"),
        ({"start": pd.Series({"t99": "neutral"})}, "unknown items: 't99'"),
        ({"module": torch.nn.Linear(3, 3)}, r"must turn a \(batch, \d+\) tensor"),
        ({"learning_rate": 1e30}, "Lower learning_rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_options_are_explained(small, options, message):
    with pytest.raises((SettingError, InputError, UnsupportedDataError), match=message):
        fit(small, "neural", **BRIEF | options)


def test_vectors_of_another_language_are_refused(small, tmp_path):
    (tmp_path / "de.txt").write_text("Hund 1 2\n")

    with pytest.raises(InputError, match="no vector for any word"):
        fit(small, "neural", representation="mean", word_vectors=tmp_path / "de.txt")


def test_text_options_need_texts():
    with pytest.raises(UnsupportedDataError, match="items have none"):
        fit(simulate.crowd("moon", n_items=10), "neural", representation="lstm")


def test_without_pytorch_it_is_listed_and_names_its_extra():
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from annotrust.methods import REGISTRY\n"
        "REGISTRY['neural']().fit(None, None)"
    )

    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert 'pip install "annotrust[neural]"' in run.stderr
