"""Our methods and the peers behind one call, which gives probabilities by item and class."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.features import FeatureSpace
from benchmarks.accuracy.sets import DataSet
from benchmarks.calibration import left_out

CROWDLAB = "cleanlab CROWDLAB"
CROWDKIT = {"crowd-kit DS": "DawidSkene", "crowd-kit one-coin": "OneCoinDawidSkene"}
PEERS = (*CROWDKIT, CROWDLAB)


METRICS = ("accuracy", "log_loss", "ece", "confidence", "rare_f1", "auc")


class Scores:
    """Scores by method and data set, each worked out once and noted in a file as it comes.

    If `only` names some methods, the others are not run, bar the vote that all are measured by.
    """

    def __init__(self, path: Path, reuse: list[str], only: list[str] | None = None) -> None:
        earlier = json.loads(path.read_text()) if reuse and path.exists() else {}
        self.path, self.known = path, {name: earlier.get(name, {}) for name in reuse}
        self.only = only

    def __call__(self, method: str, data_set: DataSet) -> pd.Series:
        known = self.known.setdefault(method, {})
        is_chosen = not self.only or method.partition(" without ")[0] in (*self.only, "majority")
        if data_set.name not in known and is_chosen:
            with left_out(data_set.name):
                known[data_set.name] = score(method, data_set)
            print(f"{data_set.name}, {method}: {known[data_set.name]}", flush=True)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(json.dumps(self.known))
        return pd.Series(known.get(data_set.name, {}), METRICS, dtype=float)

    def table(self, methods, data_sets, metric: str = "accuracy") -> pd.DataFrame:
        return pd.DataFrame({m: {s.name: self(m, s)[metric] for s in data_sets} for m in methods})

    def gain(self, methods, data_sets) -> pd.DataFrame:
        """In accuracy, over the majority vote."""
        majority = self.table(["majority"], data_sets)["majority"]
        return self.table(methods, data_sets).sub(majority, axis=0)


def score(method: str, data_set: DataSet) -> dict[str, float]:
    """Empty if the method cannot take the data. `auto without STEP` is an ablation."""
    data = data_set.data
    if method in PEERS:
        with warnings.catch_warnings(action="ignore"):
            found = _crowdlab(data) if method == CROWDLAB else _crowdkit(CROWDKIT[method], data)
        return {} if found is None else data_set.score(found)
    name, _, without = method.partition(" without ")
    try:
        result = annotrust.aggregate(data, method=name, **({"without": without} if without else {}))
    except annotrust.UnsupportedDataError:
        return {}
    return data_set.score(result.fit.posterior) | {
        "auc": data_set.auc(result.measure.expected_accuracy)
    }


def _crowdkit(name: str, data: annotrust.Annotations) -> np.ndarray:
    from crowdkit import aggregation

    frame = pd.DataFrame({"task": data.item, "worker": data.annotator, "label": data.label})
    found = getattr(aggregation, name)().fit_predict_proba(frame)
    return found.reindex(range(data.n_items), columns=range(data.n_classes)).fillna(0).to_numpy()


def _crowdlab(data: annotrust.Annotations) -> np.ndarray | None:
    """CROWDLAB, given out-of-fold logistic regression on the features that `auto` uses."""
    from cleanlab.multiannotator import get_label_quality_multiannotator
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, cross_val_predict

    if not data.content or data.per_item.max() == 1:  # cleanlab refuses one label per item.
        return None
    wide = np.full((data.n_items, data.n_annotators), np.nan)
    wide[data.item, data.annotator] = data.label
    votes = data.votes()
    majority = (votes + np.random.default_rng(0).random(votes.shape) / 2).argmax(axis=1)
    predicted = np.full(votes.shape, 1e-6)
    predicted[:, np.unique(majority)] += cross_val_predict(
        LogisticRegression(max_iter=200),
        FeatureSpace.fit(data.content)[1].matrix,
        majority,
        cv=KFold(5, shuffle=True, random_state=0),
        method="predict_proba",
    )
    found = get_label_quality_multiannotator(
        wide, predicted, return_detailed_quality=False, return_annotator_stats=False, verbose=False
    )["label_quality"]
    # cleanlab returns the winner's probability alone, so the rest is shared evenly.
    confidence = found["consensus_quality_score"].to_numpy()[:, None]
    won = found["consensus_label"].to_numpy()[:, None] == np.arange(data.n_classes)
    return np.where(won, confidence, (1 - confidence) / (data.n_classes - 1))
