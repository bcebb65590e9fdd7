"""Trained networks: to and from plain arrays, and what they say of items."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import torch

from annotrust.core.arrays import Array, Ints
from annotrust.core.errors import SettingError
from annotrust.core.fit import Parameters
from annotrust.methods.neural.batches import Feed
from annotrust.methods.neural.networks import Network
from annotrust.methods.neural.posterior import Calibration, Priors

if TYPE_CHECKING:
    from annotrust.methods.neural.method import Neural

BATCH_SIZE = 1024
_PER_ANNOTATOR = ("estimator.annotators", "estimator.by_class")


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch's layers, which take no generator, and leave the caller's state as it was."""
    kind = torch.device(device).type
    gpus = [torch.device(device)] if kind == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def outputs(networks: Sequence[Network], feed: Feed, shares: Sequence[Ints]) -> Priors:
    """Each network's outputs for its share of the items. Together the shares hold every item."""
    n_classes = feed.data.n_classes
    priors = Priors(np.empty((feed.data.n_items, n_classes)), np.empty((len(feed.data), n_classes)))
    with torch.no_grad():
        for network, items in zip(networks, shares, strict=True):
            network.eval()
            for batch in feed.in_order(items, BATCH_SIZE):
                log_classes, knows = network(batch)
                priors.log_classes[batch.items] = log_classes.cpu().numpy()
                priors.knows[batch.rows] = knows.cpu().numpy()
    return priors


def to_parameters(networks: Sequence[Network], calibration: Calibration) -> Parameters:
    """Copies of the weights. Someone who was not seen is taken to be the average annotator."""
    weights = {
        f"network{index}.{name}": tensor.cpu().numpy().copy()
        for index, network in enumerate(networks)
        for name, tensor in network.state_dict().items()
    }
    own = {name: weights.pop(name) for name in list(weights) if name.endswith(_PER_ANNOTATOR)}
    return Parameters(
        shared={**weights, **calibration._asdict(), "n_networks": np.array(len(networks))},
        per_annotator=own,
        newcomer={name: array.mean(axis=0) for name, array in own.items()},
    )


class Ensemble:
    """Saved networks, judging new items together."""

    def __init__(self, method: Neural, feed: Feed, parameters: Parameters) -> None:
        self.calibration = Calibration(*(parameters[name] for name in Calibration._fields))
        with seeded(0, feed.device):
            self.networks = [Network(method, feed) for _ in range(int(parameters["n_networks"]))]
        weights = {**parameters.shared, **parameters.per_annotator}
        for index, network in enumerate(self.networks):
            _restore(network, weights, prefix=f"network{index}.")

    def priors(self, feed: Feed) -> Priors:
        everything = [np.arange(feed.data.n_items)]
        each = [outputs([network], feed, everything) for network in self.networks]
        mean = Priors(*(np.mean(part, axis=0) for part in zip(*each, strict=True)))
        return self.calibration.apply(mean)


def _restore(network: Network, weights: dict[str, Array], prefix: str) -> None:
    own = {
        name.removeprefix(prefix): torch.tensor(array)
        for name, array in weights.items()
        if name.startswith(prefix)
    }
    try:
        network.load_state_dict(own)
    except RuntimeError as error:
        raise SettingError(
            f"The model's weights belong to other networks than its method describes: {error}"
        ) from error
