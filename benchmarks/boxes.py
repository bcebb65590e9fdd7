"""Boxes on a real crowd: F1, honesty of the confidence, the audit, and speed."""

import argparse
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import annotrust
from annotrust.core.boxes import Rectangles
from benchmarks import pages
from benchmarks.costs import cost_of
from benchmarks.spans import calibration_error

ROOT = Path(__file__).resolve().parents[1]
SAMPLED_ITEMS, MIN_ITEMS = 50, 20
JOBS = {
    "10,000 images, 3 objects each": (10_000, 3),
    "10,000 images, 30 objects each": (10_000, 30),
    "100,000 images, 3 objects each": (100_000, 3),
}


def matches(boxes, gold):
    """Each box's IoU with its true one by the Hungarian method, or 0. No class is compared."""
    found, truth = pd.Series(0.0, boxes.index), dict(iter(gold.groupby("item")))
    for item, own in boxes.groupby("item"):
        a, b = (table.loc[:, "x":"height"].to_numpy(float) for table in (own, truth[item]))
        a = a[:, None]
        ends = np.minimum(a[..., :2] + a[..., 2:], b[:, :2] + b[:, 2:])
        shared = (ends - np.maximum(a[..., :2], b[:, :2])).clip(0).prod(-1)
        iou = shared / (a[..., 2:].prod(-1) + b[:, 2:].prod(-1) - shared)
        rows, others = linear_sum_assignment(iou := iou * (iou >= 0.5), maximize=True)
        found[own.index[rows]] = iou[rows, others]
    return found


def f1(boxes, gold):
    return 200 * (matches(boxes, gold) > 0).sum() / (len(boxes) + len(gold))


def honesty(result, rows, gold):
    boxes, quoted = result.boxes, result.summary["f1"]
    right = matches(boxes, gold) > 0
    people = {w: own for w, own in rows.groupby("annotator") if own["item"].nunique() >= MIN_ITEMS}
    true = pd.DataFrame(
        {
            who: {
                "f1": f1(own, gold[gold["item"].isin(own["item"])]) / 100,
                "tightness": matches(own, gold).replace(0, np.nan).mean(),
            }
            for who, own in people.items()
        },
        ["f1", "tightness"],
    ).T
    own = result.annotators.reindex(true.index)
    ranks = {name: own[name].corr(true[name], method="spearman") for name in true if len(true) > 4}
    return {
        "Boxes: mean confidence": 100 * boxes["confidence"].mean(),
        "Boxes: right": 100 * right.mean(),
        "Boxes: calibration error": calibration_error(boxes["confidence"], right),
        "Boxes: right among those above 0.9": 100 * right[boxes["confidence"] > 0.9].mean(),
        "True recall": 100 * right.sum() / len(gold),
        "Quoted F1": "{:.1f} ({:.0f} to {:.0f})".format(
            *(100 * quoted[k] for k in ("estimate", "low", "high"))
        ),
        "Annotators' F1: mean excess over the true one": 100 * (own["f1"] - true["f1"]).mean(),
        "Annotators' F1: the interval holds it": 100
        * true["f1"].between(own["f1_low"], own["f1_high"]).mean(),
        **{
            f"Annotators' `{k}`: rank correlation with the true one": f"{v:.2f}"
            for k, v in ranks.items()
        },
    }


def with_sample(rows, gold, draws):
    covered = 0
    for seed in range(draws):
        drawn = gold["item"].drop_duplicates().sample(SAMPLED_ITEMS, random_state=seed)
        result = annotrust.aggregate(rows, answer="boxes", gold=gold[gold["item"].isin(drawn)])
        quoted = result.summary["f1"]
        covered += quoted["low"] <= f1(result.boxes, gold) / 100 <= quoted["high"]
    return {
        f"With {SAMPLED_ITEMS} gold items: the range holds the true F1": f"{covered} of {draws}"
    }


def teams(rows, size, count=50):
    """The work of those who have most images in common, on these images."""
    images = defaultdict(list)
    for item, people in rows.groupby("item")["annotator"]:
        for team in combinations(sorted({*people}), size):
            images[team].append(item)
    for team in sorted(images, key=lambda own: -len(images[own]))[:count]:
        yield rows[rows["annotator"].isin(team) & rows["item"].isin(images[team])]


def in_layers(rows, gold):
    """Deal objects and annotators into two classes. Each keeps only the boxes of their own."""
    gold = gold.assign(label=np.random.default_rng(0).choice(["a", "b"], len(gold)))
    pairs = rows.dropna().reset_index().merge(gold, on="item", suffixes=("", "_true"))
    sides = (pairs.filter(like="_true").iloc[:, :4], pairs.loc[:, "x":"height"])
    true, own = (Rectangles(None, *side.to_numpy().T, None) for side in sides)
    nearest = pairs.assign(iou=own.iou(true)).sort_values("iou").groupby("index").last()
    asked = np.where(rows["annotator"].isin(rows["annotator"].value_counts().index[::2]), "a", "b")
    rows = rows.assign(label=nearest["label_true"])
    return pd.concat([rows[rows["label"] == asked], rows[["item", "annotator"]].drop_duplicates()])


def f1_in_studies(studies, gold):
    def score(rows, method):
        boxes = annotrust.aggregate(rows, answer="boxes", method=method).boxes
        return f1(boxes, gold[gold["item"].isin(rows["item"])])

    return {f"`{m}`": np.mean([score(rows, m) for rows in studies]) for m in ("box-vote", "auto")}


def speed(n_items, n_objects):
    crowd = annotrust.simulate.boxes(
        n_items=n_items, n_annotators=20, per_item=5, n_objects=n_objects
    )
    return cost_of({"a.csv": crowd.annotations}, "a.csv --answer boxes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/boxes/braylan")
    parser.add_argument("--draws", type=int, default=20, help="of gold items")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    speeds = {name: speed(*sizes) for name, sizes in JOBS.items()}
    everyone, gold = (pd.read_csv(options.data / n) for n in ("annotations.csv", "gold.csv"))
    readings = everyone[["item", "annotator"]].drop_duplicates().sample(frac=1, random_state=0)
    scores, claims = {}, {}
    for name, most in {
        "All annotators": len(readings),
        "Five per image": 5,
        "Three": 3,
        "Two": 2,
    }.items():
        rows = everyone.merge(readings.groupby("item").head(most))
        scores[name] = f1_in_studies([rows], gold)
        result = annotrust.aggregate(rows, answer="boxes")
        claims[name] = honesty(result, rows, gold) | with_sample(rows, gold, options.draws)
    for name, size in {"Teams of three": 3, "Teams of two": 2}.items():
        scores[name] = f1_in_studies([*teams(everyone, size)], gold)
    scores["Two layers"] = f1_in_studies([in_layers(everyone, gold)], gold)
    tables = {
        "f1": pages.markdown(pd.DataFrame(scores)),
        "honesty": pages.markdown(pd.DataFrame(claims)),
        "speed": pages.markdown(pd.DataFrame(speeds).T),
    }
    pages.show("boxes", tables, publish=options.publish)


if __name__ == "__main__":
    main()
