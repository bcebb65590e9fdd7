"""The figures and plots on worker biases in docs/evidence/papers.md: `make worker-biases`."""

import argparse
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import annotrust
from annotrust import simulate
from annotrust.kinds.choice.metrics import score_annotated
from annotrust.simulate import Annotator
from benchmarks import pages

ROOT = Path(__file__).resolve().parents[1]
COLOURS = {
    "majority": "#777777",
    "honest-worker": "#0072b2",
    "biased-worker": "#d55e00",
    "community": "#009e73",
}
SEEDS = range(5)


def simulated(n_items, seed):
    """Three labels per item from 120 annotators: half honest, and half fond of one class."""
    honest = [Annotator.graded(accuracy) for accuracy in np.linspace(0.5, 0.95, 60)]
    biased = [Annotator.biased(k, bias=0.4) for k in (0, 1) for _ in range(30)]
    crowd = simulate.crowd(
        "plain", honest + biased, n_items=n_items, n_classes=4, labels_per_item=3, seed=seed
    )
    return crowd.annotations, crowd.gold


def thinned(folder, per_item, seed):
    """A real set, with a random few of each item's labels."""
    frame = pd.read_csv(folder / "annotations.csv").sample(frac=1, random_state=seed)
    return frame.groupby("item").head(per_item), folder / "gold.csv"


def measure(draw, sizes):
    """Per size and method, the mean accuracy and the evidence over the honest worker's."""
    rows = []
    for size in sizes:
        for seed in SEEDS:
            annotations, gold = draw(size, seed)
            data = annotrust.read(annotations)
            truth = annotrust.read(data, gold=gold)
            fits = {name: annotrust.aggregate(data, method=name).fit for name in COLOURS}
            rows += [
                {
                    "size": size,
                    "method": name,
                    "labels per annotator": len(data) / data.n_annotators,
                    "accuracy": score_annotated(fit.posterior, truth)["accuracy"],
                    "evidence": ((fit.evidence or np.nan) - fits["honest-worker"].evidence)
                    / len(data),
                }
                for name, fit in fits.items()
            ]
    return pd.DataFrame(rows).groupby(["method", "size"], sort=False).mean()


def plot_growth(tables):
    figure, axes = plt.subplots(2, 2, figsize=(9, 6), sharex="col")
    for (title, table), (top, bottom) in zip(tables.items(), axes.T, strict=True):
        for name, colour in COLOURS.items():
            curve = table.loc[name].set_index("labels per annotator")
            top.semilogx(curve["accuracy"], "o-", color=colour, label=name, markersize=4)
            bottom.semilogx(curve["evidence"], "o-", color=colour, markersize=4)
        top.set_title(title)
        bottom.set_xlabel("Mean labels per annotator")
        bottom.set_xticks(curve.index, [f"{x:.0f}" for x in curve.index])
        bottom.minorticks_off()
    axes[0, 0].set_ylabel("Accuracy (%)")
    axes[1, 0].set_ylabel("Evidence over the honest worker's\n(nats per label)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def plot_workloads(sets):
    figure, axes = plt.subplots(1, len(sets), figsize=(9, 2.8))
    for (title, data), axis in zip(sets.items(), axes, strict=True):
        labels = data.per_annotator
        width = labels.max() // 30 + 1
        axis.hist(
            labels, bins=np.arange(0.5, labels.max() + width, width), color=COLOURS["honest-worker"]
        )
        axis.set_title(f"{title}: median {np.median(labels):.0f}")
        axis.set(xlabel="Labels given", ylabel="Annotators")
    return figure


def plot_confusions(data):
    """The posterior means of the three busiest annotators and of the least busy one."""
    result = annotrust.aggregate(data, method="biased-worker")
    workloads = result.annotators["n_annotations"].sort_values(ascending=False, kind="stable")
    figure, axes = plt.subplots(1, 4, figsize=(10, 3.3), sharey=True)
    for (annotator, count), axis in zip(workloads.iloc[[0, 1, 2, -1]].items(), axes, strict=True):
        matrix = result.confusion(annotator).to_numpy()
        axis.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
        for (true, given), share in np.ndenumerate(matrix):
            colour = "white" if share > 0.55 else "black"
            axis.text(given, true, f"{100 * share:.0f}", ha="center", va="center", color=colour)
        axis.set(title=f"{count:,} labels", xlabel="Label given")
        axis.set_xticks(range(data.n_classes), data.classes, rotation=40, ha="right")
    axes[0].set_yticks(range(data.n_classes), data.classes)
    axes[0].set_ylabel("True class")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/content")
    options = parser.parse_args()
    folders = {name: options.data / name for name in ("weather-crowdscale", "weather-crowdflower")}
    if missing := [str(folder) for folder in folders.values() if not folder.is_dir()]:
        parser.error(f"There is no {' and no '.join(missing)}. Name their parent with --data.")
    sets = {name: annotrust.read(folder / "annotations.csv") for name, folder in folders.items()}

    tables = {
        "Simulated": measure(simulated, [200, 600, 2000, 6000, 20_000]),
        "weather-crowdflower": measure(
            partial(thinned, folders["weather-crowdflower"]), [2, 3, 5, 10, 20]
        ),
    }
    for title, table in tables.items():
        print(title, table.unstack("method").round(3).T, sep="\n", end="\n\n")
    rows = {}
    for name, data in sets.items():
        table = annotrust.compare(data, gold=folders[name] / "gold.csv", methods=list(COLOURS))
        rows |= {f"{name}: {column}": table[column] for column in ("accuracy", "evidence")}
    pages.show("worker-biases", {"sets": pages.markdown(pd.DataFrame(rows).T)}, publish=True)

    plt.rcParams.update({"figure.constrained_layout.use": True, "legend.frameon": False})
    plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    figures = {
        "workloads": plot_workloads(sets),
        "confusions": plot_confusions(sets["weather-crowdflower"]),
        "growth": plot_growth(tables),
    }
    for name, figure in figures.items():
        figure.savefig(pages.IMAGES / f"worker-{name}.png", dpi=110)


if __name__ == "__main__":
    main()
