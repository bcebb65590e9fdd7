"""One run: a row of the paper's tables, fitted to one data set with one seed, and measured."""

import re
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.scores import split_wins
from annotrust.io.write.atomic import write_file
from annotrust.io.write.tables import write_json
from annotrust.kinds.choice.metrics import macro_f1
from annotrust.methods import Neural, resolve
from benchmarks.paper.data import load

BASELINES = {
    "MV": "majority",
    "DS": "dawid-skene",
    "GLAD": "glad",
    "LFC": "lfc",
    "CUBAM": "cubam",
    "Yan et al.": "yan",
    "KOS": "kos",
    "VI": "vi",
    "BCC": "ibcc",
    "MINIMAX": "minimax",
    "MACE": "mace",
    "CATD": "catd",
    "PM": "pm",
    "EM-MV": "em-mv",
    "EM-Opt": "em-opt",
}
CLASSIFIER, FULL_MODEL = "Classifier alone", "O-DC-JT"
# The options of `Neural.paper` by the paper's name, and by what follows that name after a comma.
SCHEDULES = {
    CLASSIFIER: {"max_iter": 0},
    "O-ME": {"start": "majority", "mode": "em"},
    "O-MC": {"start": "majority"},
    "O-DE": {"mode": "em"},
    "O-DC-AL": {"mode": "alternating"},
    FULL_MODEL: {},
}
ESTIMATOR_INPUTS = {"": "hidden", "features": "features", "no estimator": "none"}
OURS = ("neural", "auto", "auto, encoder")


@dataclass(frozen=True)
class Setup:
    data: Path
    device: str
    word_vectors: str
    encoder: str


class Run(NamedTuple):
    data: str
    row: str
    model: str
    """For the paper's own rows: the model of its Table 2."""
    cleaned_by: str
    """For Table 9: the row whose score first removes one annotation per item."""
    seed: int

    @classmethod
    def of(cls, data, row, model, seed, cleaned_by=""):
        """Other rows are the same in the columns of all models, and so share one run."""
        return cls(
            data, row, model if row.partition(", ")[0] in SCHEDULES else "", cleaned_by, seed
        )

    def file(self, folder):
        return folder / (re.sub(r"[^\w-]+", "-", "_".join(map(str, self))) + ".json")


def perform(run: Run, setup: Setup, folder: Path) -> str:
    """Write all that the tables need of a run to its file, and return a line about it."""
    began = time.process_time()
    figures = _measure(run, setup)
    path = write_file(run.file(folder), partial(write_json, value=figures))
    return f"{path.stem}: F1 {figures['f1']:.1f} in {time.process_time() - began:.1f} s of CPU"


def _measure(run, setup):
    result, truth = _fit(run, setup), load(run.data, setup.data, run.seed).truth
    classes, scores = result.data.classes, result.fit.posterior
    if run.row == CLASSIFIER:
        content_alone = result.data.take(np.zeros(len(result.data), dtype=bool))
        scores = result.model.predict(content_alone).fit.posterior
    figures = {"macro_f1": macro_f1(scores, truth)}
    figures["f1"] = figures["macro_f1"]
    if run.data == "rte":
        figures["f1"] = _f1_of_class(classes.get_loc("entailment"), scores, truth)
    if run.row == "MV":
        figures |= result.summary["agreement"]
    if run.row == FULL_MODEL:
        figures |= _reliabilities(result, truth)
    return figures


def _fit(run, setup):
    data = load(run.data, setup.data, run.seed).data
    if run.cleaned_by:
        data = _cleaned(run.data, run.cleaned_by, run.seed, setup)
    return annotrust.aggregate(data, method=_method(run, setup), seed=run.seed)


def _method(run, setup):
    if run.row in OURS:
        name, _, encoder = run.row.partition(", ")
        return resolve(name, encoder=setup.encoder if encoder else None)
    if run.row in BASELINES:
        return BASELINES[run.row]
    schedule, _, estimator = run.row.partition(", ")
    return Neural.paper(
        run.model,
        estimator_input=ESTIMATOR_INPUTS[estimator],
        word_vectors=None if run.model in ("numbers", "tfidf") else setup.word_vectors,
        # The other networks are too small to gain from a GPU.
        device=setup.device if run.model.endswith("lstm") else "cpu",
        **SCHEDULES[schedule],
    )


@cache
def _cleaned(name, cleaned_by, seed, setup):
    row, _, score = cleaned_by.partition(", ")
    result = _fit(Run.of(name, row, "pair-mean", seed), setup)
    removed = annotrust.denoise(result, score=score or _published_score(row, result)).removed
    return result.data.take(~result.annotations.index.isin(removed.index))


def _published_score(row, result):
    """How the paper ranks annotations: by item for its own model, and otherwise by annotator."""
    if row in ("DS", "EM-MV"):
        believed = result.measure.winners[0][result.data.item]
        return result.fit.confusions[result.data.annotator, believed, believed]
    if row == "CUBAM":
        return result.annotators["competence"].to_numpy()[result.data.annotator]
    return "reliability" if row == FULL_MODEL else "accuracy"


def _f1_of_class(positive, scores, truth):
    predicted, true = split_wins(scores)[:, positive], truth == positive
    return float(200 * predicted[true].sum() / (predicted.sum() + true.sum()))


def _reliabilities(result, truth):
    """The makings of Tables 5, 6 and 10, for up to nine of the busiest annotators."""
    data = result.data
    scores = pd.DataFrame(
        {
            "annotator": data.annotators.take(data.annotator),
            "true": data.classes.take(truth[data.item]),
            "right": data.label == truth[data.item],
            "reliability": 100 * result.measure.reliability,
        }
    ).sort_values("reliability", ascending=False, kind="stable")
    own = scores.groupby("annotator")
    busiest = data.annotators[np.argsort(-data.per_annotator, kind="stable")[:9]]
    views = {
        "all": scores,
        "top 100": own.head(100),
        "top 15": own.head(15),
        "bottom 15": own.tail(15),
    }
    return {
        view: {name: _by_class(rows[rows["annotator"] == name]) for name in busiest}
        for view, rows in views.items()
    }


def _by_class(rows):
    return rows.groupby("true").agg({"right": "sum", "reliability": "mean"}).to_dict()
