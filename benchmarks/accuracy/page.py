"""The tables and the plot for one class per item in docs/evidence/accuracy.md."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from annotrust.methods.auto.method import STEPS
from benchmarks.accuracy import corpus, safety, sets, stress
from benchmarks.accuracy.contenders import CROWDLAB, Scores
from benchmarks.pages import IMAGES, markdown, published, show

LABELS_PER_ITEM = (1, 2, 3, 5, 10)
PLOTTED = {"auto": "C3", "majority": "0.5", "crowd-kit DS": "C0", CROWDLAB: "C2"}
RIVALS = ["auto", "majority", "ibcc", "ebcc"]
SIMULATED = ["auto", "majority", "crowd-kit DS"]
ABLATIONS = ["auto", *(f"auto without {step}" for step in STEPS)]


@dataclass
class Run:
    scores: Scores
    root: Path
    methods: list[str]

    @cached_property
    def suites(self) -> dict[str, list[sets.DataSet]]:
        return sets.suites(self.root)

    @cached_property
    def studies(self) -> list[corpus.Study]:
        return corpus.studies(self.root)

    @property
    def every_set(self) -> list[sets.DataSet]:
        return [*(study.whole for study in self.studies), *chain(*self.suites.values())]

    @property
    def methods_alone(self) -> list[str]:
        """Those that need no content."""
        return [method for method in self.methods if method != CROWDLAB]

    def means(self, methods) -> pd.DataFrame:
        table = self.scores.table
        return pd.DataFrame({name: table(methods, s).mean() for name, s in self.suites.items()})

    def calibration(self, methods) -> pd.DataFrame:
        table, columns = self.scores.table, {}
        for name in ("labels", "content"):
            log_loss = table(methods, self.suites[name], "log_loss").mean()
            columns[f"{name}: log loss"] = log_loss.map("{:.3f}".format, na_action="ignore")
            columns[f"{name}: ECE"] = table(methods, self.suites[name], "ece").mean()
        worst = self.scores.gain(methods, self.suites["labels"]).min()
        return pd.DataFrame({**columns, "labels: worst against majority": worst})

    def one_label(self) -> pd.DataFrame:
        thinned = [each.thinned(1) for each in self.suites["content"]]
        return self.scores.table(PLOTTED, thinned).mean().to_frame("Mean accuracy").T

    def auc(self) -> pd.DataFrame:
        table, methods = self.scores.table, ["auto", "one-coin", "glad"]
        means = {
            "labels": table(methods, self.suites["labels"], "auc").mean(),
            "content": table([*methods, "neural"], self.suites["content"], "auc").mean(),
        }
        return (
            pd.DataFrame(means).loc[[*methods, "neural"]].map("{:.3f}".format, na_action="ignore")
        )

    def experts(self) -> str:
        auc = stress.expert_auc(self.root, self.suites["mixed domains"][0])
        return f"The area under the ROC curve is {auc:.3f}."


TABLES = {
    "accuracy": lambda run: run.means(run.methods),
    "calibration": lambda run: run.calibration(run.methods),
    "sets": lambda run: run.scores.table(run.methods, run.every_set),
    "families": lambda run: safety.families(run.scores, run.studies, run.methods_alone),
    "separate-teams": lambda run: safety.separate_teams(run.scores, RIVALS),
    "rare": lambda run: safety.rare_class(run.scores, run.suites["labels"], RIVALS),
    "twins": lambda run: safety.twins(run.scores, run.suites["content"]),
    "judges": lambda run: safety.judges(run.scores, run.root, ["auto", "majority", "ibcc"]),
    "gold": lambda run: safety.crowds_with_gold(run.scores, run.suites["labels"]),
    "auc": Run.auc,
    "experts": Run.experts,
    "one-label": Run.one_label,
    "simulated": lambda run: stress.simulated_crowds(run.scores, SIMULATED),
    "shuffled": lambda run: stress.shuffled_content(run.scores, run.suites["content"]),
    "ablation": lambda run: run.means(ABLATIONS).join(run.calibration(ABLATIONS)),
}
SECTIONS = (*TABLES, "plot")


def update(run: Run, sections) -> None:
    for name in sections:
        if name == "plot":
            if run.scores.only:
                print("Kept the plot as it is, since it needs every method's scores.")
            else:
                figure = _plot(run.scores, run.suites["content"])
                figure.savefig(IMAGES / "accuracy.png", dpi=100)
            continue
        part = TABLES[name](run)
        if isinstance(part, pd.DataFrame):
            if run.scores.only:
                part = part.astype(object).where(part.notna(), published("choice", name))
            part = markdown(part)
        show("choice", {name: part}, publish=True)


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
