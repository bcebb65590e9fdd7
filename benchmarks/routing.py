"""Replay routing on crowds whose answers are all known, and draw the budget curves.

Each run starts from two random labels per item, and buys more in batches of a fifth of a label
per item. A label can be bought only where the data set has that annotator's answer to that item.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.kinds.choice.metrics import accuracy
from benchmarks import pages

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REAL = [f"labels/{name}" for name in ("rte", "sp-amt", "tweet-sentiment", "dog", "cf-amt")]
SIMULATED = "simulated/mixed-domains"
PAIR = ["item", "annotator"]
BATCHES_PER_LABEL = 5


def by_route(result, unasked, budget):
    plan = annotrust.route(result, budget=budget, candidates=unasked[PAIR])
    return unasked.reset_index().merge(plan[PAIR])["index"]


def by_lowest_confidence(result, unasked, budget):
    offers = unasked.drop_duplicates("item")
    return offers["item"].map(result.items["confidence"]).nsmallest(budget).index


def evenly(result, unasked, budget):
    offers = unasked.drop_duplicates("item").sample(frac=1, random_state=len(unasked))
    return offers["item"].map(result.items["n_annotations"]).nsmallest(budget).index


STRATEGIES = {"route": by_route, "lowest confidence": by_lowest_confidence, "evenly": evenly}


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def score(result, gold):
    truth = result.probabilities.columns.get_indexer(gold["label"])
    return accuracy(result.probabilities.loc[gold["item"]].to_numpy(), truth)


def replay(name, seed, options):
    """Yield the strategy, the labels per item and the accuracy after each batch."""
    folder, simulated = DATA / name, name == SIMULATED
    answers = table(folder / ("all-answers.csv" if simulated else "annotations.csv"))
    answers = answers[[*PAIR, "label"]].drop_duplicates(PAIR).sample(frac=1, random_state=seed)
    items = table(folder / "items.csv") if simulated else None
    gold, turn = table(folder / "gold.csv"), answers.groupby("item").cumcount()
    yield "majority", 5, score(annotrust.aggregate(answers[turn < 5], method="majority"), gold)

    budget = answers["item"].nunique() // BATCHES_PER_LABEL
    first = annotrust.aggregate(answers[turn < 2], items=items, method=options.method)
    for strategy in options.strategies:
        asked, result = turn < 2, first
        yield strategy, 2, score(result, gold)
        for batch in range(1, options.batches + 1):
            asked[STRATEGIES[strategy](result, answers[~asked], budget)] = True
            result = annotrust.aggregate(answers[asked], items=items, method=options.method)
            yield strategy, 2 + batch / BATCHES_PER_LABEL, score(result, gold)


def draw(runs, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = {"Five real crowds, mean": REAL, "Simulated experts in four domains": [SIMULATED]}
    for axes, (title, names) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        curves = runs[runs["set"].isin(names)].groupby(["strategy", "labels"])["accuracy"].mean()
        for strategy, colour in zip(STRATEGIES, ("#0b62a4", "#d9822b", "#777777"), strict=True):
            axes.plot(curves[strategy], "o-", color=colour, markersize=3, label=strategy)
        axes.axhline(curves["majority", 5], color="black", ls=":", label="majority of five")
        axes.set(title=title, xlabel="Labels per item", ylabel="Accuracy (%)")
        axes.set_xticks(np.arange(2, curves["route"].index.max() + 0.1, 0.5))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=[*REAL, SIMULATED])
    parser.add_argument("--strategies", nargs="+", default=list(STRATEGIES), choices=STRATEGIES)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--batches", type=int, default=2 * BATCHES_PER_LABEL)
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()

    rows = [
        (name, *point)
        for name in options.sets
        for seed in range(options.seeds)
        for point in replay(name, seed, options)
    ]
    runs = pd.DataFrame(rows, columns=["set", "strategy", "labels", "accuracy"])
    whole = runs[runs["labels"] % 1 == 0]
    means = whole.pivot_table("accuracy", ["labels", "strategy"], "set")[options.sets]
    means["mean of real"] = means.filter(items=REAL).mean(axis=1)
    means = means[[labels > 2 or strategy == "evenly" for labels, strategy in means.index]]
    means.index = [f"{labels:.0f} labels, {strategy}" for labels, strategy in means.index]
    table = pages.markdown(means.rename(columns=lambda name: name.rpartition("/")[2]))
    pages.show("routing", {"accuracy": table}, publish=options.publish)
    if options.publish:
        draw(runs, pages.IMAGES / "routing.png")


if __name__ == "__main__":
    main()
