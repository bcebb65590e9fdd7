"""`neural`'s variational mode: against `joint` on real crowds, and over 100 rounds."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from annotrust.methods import Neural
from annotrust.methods.frames.base import Context
from annotrust.methods.neural import ensemble, training, variational
from annotrust.methods.neural.batches import Feed
from annotrust.methods.neural.inputs import ContentReader
from annotrust.methods.neural.posterior import ItemEffects, infer
from annotrust.methods.neural.start import start_labels
from benchmarks import pages
from benchmarks.accuracy.sets import DataSet, load_all
from benchmarks.paper import data as paper

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 100


def inputs(method, data):
    """The arguments that `Neural.fit` gives to its training, with the seed 0."""
    feed = Feed(data, ContentReader(method).read(data.content), "cpu", dense=False)
    return method, feed, start_labels(method.start, data, Context()), Context().rng()


def compare(dataset):
    """Both modes as they are, and the log loss of each with the other's item effects."""
    data, row = dataset.data, {}
    for mode, train in (("joint", training.train), ("variational", variational.train)):
        began = time.process_time()
        outputs, posterior, *_ = train(*inputs(Neural(mode=mode), data)).state
        row[f"{mode}: CPU seconds"] = round(time.process_time() - began)
        scores = dataset.score(posterior.classes)
        row[f"{mode}: accuracy"], row[f"{mode}: log loss"] = scores["accuracy"], scores["log_loss"]
        effects = ItemEffects.fit(data, outputs) if mode == "joint" else ItemEffects()
        row[f"{mode}: swapped"] = dataset.score(infer(data, outputs, effects).classes)["log_loss"]
    print(dataset.name, row, flush=True)
    return row


def crowds(root):
    rows = {found.name.split("/")[1]: compare(found) for found in load_all(root / "content")}
    table = pd.DataFrame(rows).T
    table.loc["mean"] = mean = table.mean()
    cells = {
        f"`{mode}`": [
            f"{row[f'{mode}: accuracy']:.1f} / {row[f'{mode}: log loss']:.2f}"
            for _, row in table.iterrows()
        ]
        for mode in ("joint", "variational")
    }
    return (
        f"{pages.markdown(pd.DataFrame(cells, table.index))}\n\n"
        f"The mean log loss is {1 - mean['variational: log loss'] / mean['joint: log loss']:.0%} "
        f"lower. Without its item effects `variational` has {mean['variational: swapped']:.2f}, "
        f"and `joint` with them would have {mean['joint: swapped']:.2f}.\nTraining takes "
        f"{mean['variational: CPU seconds'] / mean['joint: CPU seconds']:.1f} times as long."
    )


def curve(dataset):
    """The scores after each round of one run that never stops early."""
    method, feed, labels, rng = inputs(Neural(mode="variational"), dataset.data)
    scores = {}
    with ensemble.seeded(int(rng.integers(2**63)), "cpu"):
        learners = training.pretrain(method, feed, labels, rng)
        for number, _ in zip(range(1, ROUNDS + 1), variational.rounds(learners), strict=False):
            scores[number] = dataset.score(training.judge(learners, feed).posterior.classes)
            print(dataset.name, number, scores[number], flush=True)
    return pd.DataFrame(scores).T


def stability(root):
    rows = {}
    for name in ("sentences", "questions"):
        scores = curve(DataSet(name, *paper.load(f"{name}-graded", root, 0)))
        for metric, title in (("accuracy", "accuracy"), ("macro_f1", "macro F1")):
            values = scores[metric].to_numpy()
            rows[f"{name.title()}, {title}"] = {
                "Round 1": values[0],
                "Best round": f"{values.max():.1f} (round {np.argmax(values) + 1})",
                f"Round {ROUNDS}": values[-1],
                "Last ten rounds": f"{values[-10:].min():.1f} to {values[-10:].max():.1f}",
            }
    return pages.markdown(pd.DataFrame.from_dict(rows, orient="index"))


def main():
    parts = {"crowds": crowds, "stability": stability}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="measure one table")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        pages.show("variational", {name: parts[name](args.data)}, publish=args.publish)


if __name__ == "__main__":
    main()
