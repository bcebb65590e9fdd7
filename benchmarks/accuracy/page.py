"""The tables and the plot of docs/benchmarks.md."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from annotrust.methods.auto.method import STEPS
from benchmarks.accuracy import sets, stress
from benchmarks.accuracy.contenders import CROWDLAB, Scores
from benchmarks.pages import fill, markdown

DOCS = Path(__file__).resolve().parents[2] / "docs"
LABELS_PER_ITEM = (1, 2, 3, 5, 10)
PLOTTED = {"auto": "C3", "majority": "0.5", "crowd-kit DS": "C0", CROWDLAB: "C2"}


def update(scores: Scores, root: Path, methods: list[str]) -> None:
    suites = sets.suites(root)
    ablations = ["auto", *(f"auto without {step}" for step in STEPS)]
    everything = [each for suite in suites.values() for each in suite]
    one_label = [each.thinned(1) for each in suites["content"]]
    tables = {
        "accuracy": _means(scores, methods, suites),
        "calibration": _calibration(scores, methods, suites),
        "sets": scores.table(methods, everything),
        "ablation": _means(scores, ablations, suites).join(_calibration(scores, ablations, suites)),
        "shuffled": stress.shuffled_content(scores, suites["content"]),
        "one-label": scores.table(PLOTTED, one_label).mean().to_frame("Mean accuracy").T,
        "simulated": stress.simulated_crowds(scores, ["auto", "majority", "crowd-kit DS"]),
        "judges": stress.judges(scores, root, ["auto", "majority", "dawid-skene", "ibcc"]),
    }
    auc = stress.expert_auc(root, suites["mixed domains"][0])
    parts = {name: markdown(table) for name, table in tables.items()}
    parts["auc"] = f"The area under the ROC curve is {auc:.3f}."
    fill(DOCS / "benchmarks.md", parts)
    _plot(scores, suites["content"]).savefig(DOCS / "images/accuracy.png", dpi=100)


def _means(scores: Scores, methods, suites) -> pd.DataFrame:
    return pd.DataFrame({name: scores.table(methods, s).mean() for name, s in suites.items()})


def _calibration(scores: Scores, methods, suites) -> pd.DataFrame:
    columns = {}
    for name in ("labels", "content"):
        log_loss = scores.table(methods, suites[name], "log_loss").mean()
        columns[f"{name}: log loss"] = log_loss.map("{:.2f}".format, na_action="ignore")
        columns[f"{name}: ECE"] = scores.table(methods, suites[name], "ece").mean()
    majority = scores.table(["majority"], suites["labels"])["majority"]
    lead = scores.table(methods, suites["labels"]).sub(majority, axis=0)
    return pd.DataFrame({**columns, "labels: worst against majority": lead.min()})


def _plot(scores: Scores, content) -> Figure:
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    for axes, each in zip(figure.subplots(2, 4).flat, content, strict=True):
        counts = [n for n in LABELS_PER_ITEM if n <= len(each.data) / each.data.n_items]
        table = scores.table(PLOTTED, [each.thinned(n) for n in counts])
        for method, colour in PLOTTED.items():
            style = {"linewidth": 2.2, "zorder": 3} if method == "auto" else {"linewidth": 1.2}
            axes.plot(counts, table[method], "o-", color=colour, label=method, ms=4, **style)
        axes.set(title=each.name.removeprefix("content/"), xticks=counts)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("Labels per item, at most")
    figure.supylabel("Accuracy (%)")
    return figure
