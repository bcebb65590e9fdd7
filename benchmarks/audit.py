"""How often the audit's 90% intervals cover the truth, and which flags planted annotators get."""

import argparse

import numpy as np
import pandas as pd

import annotrust
from annotrust import simulate
from annotrust.simulate import Annotator

# Classes, annotators, items and labels per item.
CROWDS = [
    (2, 3, 500, 3),
    (2, 10, 100, 5),
    (2, 20, 1000, 3),
    (2, 30, 3000, 2),
    (2, 200, 1000, 4),
    (3, 8, 300, 4),
    (5, 30, 1000, 3),
    (20, 30, 1000, 4),
]


def coverage(n_classes, n_annotators, n_items, per_item, *, method, seed):
    """The share of covering intervals, their mean width, and the share of annotators blamed."""
    knowledge = np.random.default_rng(seed).uniform(0.4, 0.92, n_annotators)
    panel = [Annotator.graded(k + (1 - k) / n_classes) for k in knowledge]
    crowd = simulate.crowd(
        "plain", panel, n_items=n_items, n_classes=n_classes, labels_per_item=per_item, seed=seed
    )
    table = annotrust.aggregate(crowd.annotations, method=method).annotators
    truth = crowd.accuracy.groupby(crowd.annotations["annotator"]).mean()[table.index]
    return {
        "covered": truth.between(table["accuracy_low"], table["accuracy_high"]).mean(),
        "width": (table["accuracy_high"] - table["accuracy_low"]).mean(),
        "blamed": (~table["flag"].isin(["ok", "too-few"])).mean(),
    }


def planted_flags(n_classes, *, method, seed):
    """The flags in a crowd with one annotator of each kind, each giving about 400 labels."""
    favourite = simulate.crowd("plain", n_classes=n_classes).gold["label"].min()
    panel = [
        Annotator(name="copied", accuracy=0.75),
        Annotator.copier(0, fidelity=0.95),
        *(Annotator.graded(accuracy) for accuracy in (0.7, 0.8, 0.8, 0.9, 0.95, 0.95)),
        Annotator.random(),
        Annotator(name="constant", favourite=favourite, bias=1.0),
        Annotator.adversary() if n_classes == 2 else Annotator(name="adversary", accuracy=0.05),
        Annotator(name="biased", accuracy=0.85, favourite=favourite, bias=0.4),
    ]
    crowd = simulate.crowd(
        "plain", panel, n_items=800, n_classes=n_classes, labels_per_item=6, seed=seed
    )
    flags = annotrust.aggregate(crowd.annotations, method=method).annotators["flag"]
    return flags.rename(lambda name: name.split("-")[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    method, seeds = options.method, range(options.seeds)

    runs = [[coverage(*crowd, method=method, seed=seed) for seed in seeds] for crowd in CROWDS]
    index = pd.MultiIndex.from_tuples(CROWDS, names=["classes", "annotators", "items", "per item"])
    print((100 * pd.DataFrame([pd.DataFrame(run).mean() for run in runs], index)).round(1), "\n")
    flags = pd.concat(planted_flags(k, method=method, seed=seed) for k in (2, 4) for seed in seeds)
    print(pd.crosstab(flags.index, flags.to_numpy(), rownames=["planted"], colnames=["flag"]))


if __name__ == "__main__":
    main()
