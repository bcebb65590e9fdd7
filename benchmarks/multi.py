"""Multi-select answers against gold, beside the vote: run with `make bench-multi`."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.selections import Selections
from annotrust.kinds.choice.metrics import ece
from benchmarks import pages
from benchmarks.calibration import each_left_out

ROOT = Path(__file__).resolve().parents[1]
MIN_CASES = 30
METHODS = ("auto", "majority")


def f1(found: pd.Series, truth: pd.Series) -> float:
    return 200 * (found & truth).sum() / (found.sum() + truth.sum())


def load(folder: Path) -> tuple[Selections, pd.Series]:
    """The gold has a row per item and class."""
    gold = pd.read_csv(folder / "gold.csv", dtype={"item": str}).set_index(["item", "class"])
    items = folder / "items.csv"
    data = annotrust.read(
        folder / "annotations.csv", answer="multi", items=items if items.exists() else None
    )
    return data, gold["value"] == 1


def chances(result: annotrust.Result, truth: pd.Series) -> pd.Series:
    return result.probabilities.stack().reindex(truth.index, fill_value=0)


def scores(folder: Path) -> dict[str, float]:
    """No fit sees the gold."""
    data, truth = load(folder)
    result, vote = (annotrust.aggregate(data, method=name) for name in METHODS)
    chance, share = chances(result, truth), chances(vote, truth)
    claim, right = result.summary["accuracy"], ((chance > 0.5) == truth).groupby("item").all()
    return {
        "F1": f1(chance > 0.5, truth),
        "Vote's F1": f1(share > 0.5, truth),
        "ECE": ece(np.column_stack([1 - chance, chance]), truth.to_numpy(int)),
        "Whole sets right": 100 * right.mean(),
        **{f"Claimed {end}": 100 * claim[end] for end in ("low", "estimate", "high")},
        "Hit rates covered": coverage(result, truth),
    }


def coverage(result: annotrust.Result, truth: pd.Series) -> float:
    """How often an annotator's interval holds their hit rate on the gold."""
    data = result.data
    present = (
        truth.unstack()
        .reindex(index=data.items, columns=data.classes)
        .eq(True)
        .to_numpy()[data.item]
    )
    hits, cases = (
        data.sum_by_annotator(part.sum(axis=1)) for part in (present & data.ticks, present)
    )
    table = result.annotators[cases >= MIN_CASES]
    rate = hits[cases >= MIN_CASES] / cases[cases >= MIN_CASES]
    return 100 * ((table["hit_rate_low"] <= rate) & (rate <= table["hit_rate_high"])).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    folders = sorted((options.data / "multi").iterdir())
    table = pages.markdown(pd.DataFrame(each_left_out(scores, {f.name: f for f in folders})).T)
    pages.show("multi", {"scores": table}, publish=options.publish)


if __name__ == "__main__":
    main()
