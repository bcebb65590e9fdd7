"""One script, run against crowd-kit and against the module that stands in for it."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import annotrust
from annotrust import simulate
from annotrust.compat import crowdkit as ours
from annotrust.compat.crowdkit.errors import NotCoveredError
from tests.support import shared

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def crowd(n_classes=3):
    drawn = simulate.crowd("plain", 7, n_items=60, n_classes=n_classes, labels_per_item=5)
    answers = drawn.annotations.set_axis(["task", "worker", "label"], axis=1)
    answers = answers.astype(str).sample(frac=1, random_state=0)
    return answers, drawn.gold.astype(str).set_index("item")["label"]


def both(script):
    """What `script` returns with crowd-kit's modules, and with ours."""
    pytest.importorskip("crowdkit")
    roots = "crowdkit", "annotrust.compat.crowdkit"
    return [script(lambda name, root=root: import_module(f"{root}.{name}")) for root in roots]


def assert_alike(theirs, mine, atol):
    """The same type, shape, ids in the same order and names; and with `atol`, the same values."""
    if isinstance(theirs, pd.Series | pd.DataFrame):
        assert type(mine) is type(theirs)
        assert getattr(mine, "name", None) == getattr(theirs, "name", None)
        for my_axis, their_axis in zip(mine.axes, theirs.axes, strict=True):
            assert (my_axis.names, my_axis.tolist()) == (their_axis.names, their_axis.tolist())
    assert np.shape(mine) == np.shape(theirs)
    if atol is not None and np.asarray(theirs).dtype.kind == "f":
        assert_allclose(mine, theirs, atol=atol)
    elif atol is not None:
        assert np.asarray(mine).tolist() == np.asarray(theirs).tolist()


def fitted_attributes(aggregator):
    names = [name for name in dir(aggregator) if name.endswith("_") and not name.startswith("_")]
    return {name: getattr(aggregator, name) for name in names if hasattr(aggregator, name)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GLAD", {"n_iter": 2}),
        ("MACE", {"n_restarts": 1, "n_iter": 2}),
        ("KOS", {"n_iter": 5}),
        ("MMSR", {"n_iter": 50}),
    ],
)
def test_every_fitted_attribute_has_the_same_shape_and_names(name, options):
    answers, _ = crowd(2 if name == "KOS" else 3)

    theirs, mine = both(lambda module: getattr(module("aggregation"), name)(**options).fit(answers))

    expected = {k: v for k, v in fitted_attributes(theirs).items() if v is not None}
    assert expected
    for attribute, value in expected.items():
        if attribute == "loss_history_":
            assert isinstance(mine.loss_history_, list)
        else:
            assert_alike(value, getattr(mine, attribute), atol=None)


def test_glad_finds_the_same_abilities_under_the_callers_priors():
    answers = crowd()[0].sort_index()[:75]
    priors = {
        "labels_priors": pd.Series([0.5, 0.3, 0.2], answers["label"].unique()),
        "alphas_priors_mean": pd.Series(np.linspace(0, 2, 7), answers["worker"].unique()),
        "betas_priors_mean": pd.Series(0.0, answers["task"].unique()),
    }

    theirs, mine = both(lambda module: module("aggregation").GLAD(n_iter=10, **priors).fit(answers))

    assert_alike(theirs.alphas_, mine.alphas_, 0.15)
    assert_alike(theirs.probas_, mine.probas_, 0.1)


def test_metrics_match():
    answers, _ = crowd()
    skills = ours.MajorityVote().fit(answers).skills_

    def script(module):
        data, accuracy = module("metrics.data"), module("metrics.workers").accuracy_on_aggregates
        return [
            data.alpha_krippendorff(answers),
            data.alpha_krippendorff(answers, lambda a, b: abs(ord(a[-1]) - ord(b[-1]))),
            data.consistency(answers),
            data.consistency(answers, skills, by_task=True),
            data.uncertainty(answers),
            data.uncertainty(answers, skills, compute_by="worker", aggregate=False),
            accuracy(answers),
            accuracy(answers.assign(weight=np.arange(300.0)), by="worker"),
            module("postprocessing").entropy_threshold(answers, percentile=30),
        ]

    for theirs, mine in zip(*both(script), strict=True):
        assert_alike(theirs, mine, 1e-9)


def test_metrics_on_rte_have_their_known_values():
    answers = pd.read_csv(shared("data/labels/rte/annotations.csv"))
    answers.columns = ["task", "worker", "label"]

    assert ours.alpha_krippendorff(answers) == pytest.approx(0.2414787661)
    assert ours.consistency(answers) == pytest.approx(0.9271051961)
    assert ours.uncertainty(answers) == pytest.approx(0.4970296297)


@pytest.mark.parametrize("name", ["Wawa", "ZeroBasedSkill", "MMSR", "GoldMajorityVote"])
def test_skills_carry_over_to_new_tasks_and_workers(name):
    answers, gold = crowd()
    model = getattr(ours, name)().fit(answers, *([gold] if name == "GoldMajorityVote" else []))
    best, worst = model.skills_.idxmax(), model.skills_.idxmin()
    rows = [("t", best, "b"), ("t", worst, "a"), ("u", "newcomer", "a")]

    with pytest.warns(UserWarning, match="'newcomer'; using the median"):
        labels = model.predict(pd.DataFrame(rows, columns=["task", "worker", "label"]))

    assert labels.to_dict() == {"t": "b", "u": "a"}


def test_bad_input_is_explained():
    answers, _ = crowd()
    with pytest.raises(annotrust.InputError, match=r"^Expected the columns .* no 'worker'"):
        ours.MACE().fit(answers.drop(columns="worker"))
    with pytest.raises(ValueError, match="exactly 2 classes"):
        ours.KOS().fit(answers)
    with pytest.raises(ValueError, match="no skill for"):
        ours.MajorityVote().fit(answers, pd.Series({"stranger": 1.0}))
    with pytest.raises(ValueError, match="not fitted"):
        ours.Wawa().predict(answers)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("from {}.aggregation import TextRASA", "embeddings"),
        ("from {}.aggregation import RASA", "embeddings"),
        ("from {}.aggregation.image_segmentation import SegmentationEM", "segmentation"),
        ("from {}.aggregation.texts.text_hrrasa import TextHRRASA", "embeddings"),
        ("from {}.datasets import load_dataset", "annotrust.datasets"),
    ],
)
def test_importing_what_is_not_covered_says_so(line, kind):
    with pytest.raises(ImportError, match=f"annotrust does not have .*{kind}"):
        exec(line.format(ours.__name__))


def test_every_public_name_of_crowd_kit_is_here_or_explained():
    crowdkit = pytest.importorskip("crowdkit")
    root = Path(crowdkit.__file__).parent
    files = [path for path in root.rglob("*.py") if "learning" not in path.parts]
    paths = {".".join(path.relative_to(root).with_suffix("").parts) for path in files}
    modules = {path.removesuffix(".__init__") for path in paths}
    missing = []
    for module in sorted(name for name in modules if "._" not in f".{name}"):
        with suppress(NotCoveredError):
            mine = import_module(f"{ours.__name__}.{module}")
            for name in getattr(import_module(f"crowdkit.{module}"), "__all__", []):
                with suppress(NotCoveredError):
                    missing += [] if hasattr(mine, name) else [f"{module}.{name}"]

    assert len(modules) > 30
    assert missing == []
