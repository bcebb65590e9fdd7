"""A classifier's accuracy on unseen items, by what it was trained on."""

import argparse
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy

import annotrust
from annotrust.compat.crowdkit.learning import CoNAL, CrowdLayer
from annotrust.core.scores import split_wins
from annotrust.kinds.choice.metrics import accuracy
from annotrust.methods import Neural
from annotrust.methods.neural import ensemble
from annotrust.methods.neural.batches import Feed
from annotrust.methods.neural.inputs import ContentReader
from annotrust.methods.neural.networks import Network
from benchmarks import pages
from benchmarks.accuracy.sets import load_all

ROOT = Path(__file__).resolve().parents[1]
CONTENDERS = ["Vote", "Soft labels", "CrowdLayer", "CoNAL", "Li et al.", "Gold"]
STEPS, MAX_ITEMS = 250, 2000
NETWORK = Neural(estimator_input="none")
"""Every contender trains the classifier of `neural`, with its default options."""
PAPER = Neural.paper("tfidf", width=32, estimator_width=32, dropout=NETWORK.dropout)
CONAL_APART = 1e-5
"""CoNAL's paper rewards a distance between the common matrix and each worker's own."""


def part(data, items):
    """These items alone, with their annotations and content."""
    kept = annotrust.read(data.take(np.isin(data.item, items)).to_frame())
    kept = kept.with_classes(data.classes)
    return replace(kept, content=data.content.take(data.items.get_indexer(kept.items)))


def on_targets(targets, weights=1):
    """The cross entropy with one distribution per item."""
    weighted = torch.tensor(targets * np.c_[weights] / np.mean(weights), dtype=torch.float32)
    return lambda hidden, logits, batch: cross_entropy(logits, weighted[batch.items]), []


def on_crowd_layer(data):
    layer, labels = CrowdLayer(data.n_classes, data.n_annotators), torch.tensor(data.label).long()

    def loss(hidden, logits, batch):
        return cross_entropy(layer(logits[batch.item], batch.annotator), labels[batch.rows])

    return loss, layer.parameters()


def on_conal(data):
    layer, labels = CoNAL(data.n_classes, data.n_annotators), torch.tensor(data.label).long()

    def loss(hidden, logits, batch):
        given = layer(hidden[batch.item], logits[batch.item], batch.annotator)
        gaps = layer.annotator_confusion_matrices - layer.common_confusion_matrix
        return cross_entropy(given, labels[batch.rows]) - CONAL_APART * gaps.norm(dim=(1, 2)).sum()

    return loss, layer.parameters()


def train(feed, loss, more_weights):
    network = Network(NETWORK, feed)
    groups = [{"params": network.parameters(), "weight_decay": NETWORK.weight_decay}]
    optimizer = torch.optim.Adam(
        [*groups, {"params": more_weights}], NETWORK.learning_rate, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    batches = feed.shuffled(np.arange(feed.data.n_items), 256, np.random.default_rng(0))
    for batch in islice(batches, STEPS):
        hidden = network.body(batch.vectors)
        optimizer.zero_grad()
        loss(hidden, network.head(hidden), batch).backward()
        optimizer.step()
        schedule.step()
    return network


def on_soft_labels(data):
    _, soft_labels, weights = annotrust.aggregate(data).to_training_set()
    return on_targets(soft_labels.to_numpy(), weights.to_numpy())


def predict(contender, seen, truth, unseen):
    """A contender's scores for the `unseen` items. Only `Gold` is shown the `truth`."""
    if contender == "Li et al.":
        return annotrust.aggregate(seen, method=PAPER).model.predict(unseen).fit.posterior
    losses = {
        "Vote": lambda data: on_targets(split_wins(data.votes())),
        "Soft labels": on_soft_labels,
        "CrowdLayer": on_crowd_layer,
        "CoNAL": on_conal,
        "Gold": lambda data: on_targets(np.eye(data.n_classes)[truth]),
    }
    reader = ContentReader(NETWORK)
    feed, new = (Feed(d, reader.read(d.content), "cpu", dense=False) for d in (seen, unseen))
    with ensemble.seeded(0, "cpu"):
        network = train(feed, *losses[contender](seen))
    return ensemble.outputs([network], new, [np.arange(unseen.n_items)]).log_classes


def measure(dataset, contender):
    """Accuracy on a random half of the items that have gold, after training on the other half."""
    data, truth = dataset.data, pd.Series(dataset.truth, dataset.data.items)
    usable = np.flatnonzero(truth.between(0, data.n_classes - 1) & (data.per_item > 0))
    chosen = np.random.default_rng(0).permutation(usable)[:MAX_ITEMS]
    held, taught = np.array_split(chosen, 2)
    seen, unseen = part(data, taught), part(data, held)
    unseen = unseen.take(np.zeros(len(unseen), dtype=bool))
    scores = predict(contender, seen, truth[seen.items].to_numpy(), unseen)
    return accuracy(scores, truth[unseen.items].to_numpy())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    args = parser.parse_args()
    rows = {
        found.name.split("/")[1]: [measure(found, contender) for contender in CONTENDERS]
        for found in load_all(args.data / "content")
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=CONTENDERS)
    table.loc["mean"] = table.mean()
    pages.show("training", {"accuracy": pages.markdown(table)}, publish=args.publish)


if __name__ == "__main__":
    main()
