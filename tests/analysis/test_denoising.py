import numpy as np
import pandas as pd
import pytest

import annotrust
from annotrust import simulate
from annotrust.simulate import Annotator
from tests.support import long_table


@pytest.fixture(scope="module")
def crowd():
    panel = [*map(Annotator.graded, [0.9, 0.85, 0.8, 0.8]), Annotator.random()]
    return simulate.crowd("plain", panel, n_items=400, n_classes=3, labels_per_item=3)


@pytest.fixture(scope="module")
def result(crowd):
    return annotrust.aggregate(crowd.annotations, method="ibcc")


@pytest.mark.parametrize("score", ["reliability", "p_correct", "expected_accuracy"])
def test_by_default_each_item_loses_its_lowest(result, score):
    rows = result.annotations

    split = annotrust.denoise(result, score=score)

    assert split.removed.index.tolist() == rows.groupby("item", sort=False)[score].idxmin().tolist()
    assert sorted([*split.kept.index, *split.removed.index]) == rows.index.tolist()


def test_what_is_kept_is_cleaner(crowd, result):
    truth = crowd.gold.set_index("item")["label"]

    def share_right(rows):
        return (rows["label"] == rows["item"].map(truth)).mean()

    assert share_right(annotrust.denoise(result).kept) > share_right(crowd.annotations) + 0.1


def test_flagged_annotators_lose_everything(result):
    removed = annotrust.denoise(result, flagged=True).removed

    assert len(removed) == result.annotators.loc["random", "n_annotations"]
    assert set(removed["annotator"]) == {"random"}
    assert set(removed["reason"]) == {"flagged spammer"}
    assert annotrust.denoise(result, flagged="copier").removed.empty


def test_an_item_keeps_its_best_unless_told_otherwise():
    result = annotrust.aggregate(long_table("xxy", "y..", "xx."), method="majority")
    own = [0.1, 0.3, 0.2, 0.1, 0.9, 0.4]

    careful = annotrust.denoise(result, below=0.5, score=own)
    ruthless = annotrust.denoise(result, below=0.5, score=own, allow_empty=True)

    assert (careful.kept.index.tolist(), careful.n_spared) == ([1, 3, 4], 2)
    assert (ruthless.kept.index.tolist(), ruthless.n_spared) == ([4], 0)
    assert annotrust.denoise(result, lowest=5, score=own).kept.index.tolist() == [1, 3, 4]


def test_the_written_rows_can_be_aggregated_again(result, tmp_path):
    kept, removed = annotrust.denoise(result, score="accuracy").write(tmp_path)

    assert len(annotrust.read(kept)) == 800
    assert list(pd.read_csv(removed)) == ["item", "annotator", "label", "score", "reason"]


@pytest.mark.parametrize(
    "options",
    [{"lowest": -1}, {"below": 50}, {"flagged": "ok"}, {"score": "luck"}, {"score": np.ones(3)}],
)
def test_impossible_options_are_named(result, options):
    with pytest.raises(annotrust.SettingError, match=next(iter(options))):
        annotrust.denoise(result, **options)
