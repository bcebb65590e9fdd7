"""Normal priors and posteriors for the last layers, the annotators and the estimator's input."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from annotrust.methods.neural.sparse import SparseRows

PRIOR_STD = {
    "head.weight": 1.0,
    "head.bias": 1.0,
    "estimator.item.0.weight": 0.25,
    "estimator.rest.3.weight": 1.0,
    "estimator.rest.3.bias": 1.0,
    "estimator.annotators": 0.3,
    "estimator.by_class": 0.2,
    "estimator.knows": 1.0,
}
"""The priors' standard deviations, by a weight's key in a model file.

Every prior has the mean 0. The file holds each posterior's standard deviation as a share of
these, so a change to one needs a new key.
"""
WIDE = "estimator.item.0.weight"
"""This layer has a row per term, so each row shares a standard deviation, and its outputs are
sampled in place of its weights (the local reparameterisation trick)."""
PER_ANNOTATOR = ("estimator.annotators", "estimator.by_class")
START_SHARE = 0.5
"""A posterior starts with this share of its prior's standard deviation."""


class Draw(NamedTuple):
    """One sample from the posterior. Without any `samples` it gives the means."""

    samples: Mapping[Tensor, Tensor] = {}
    row_noise: Callable[[Tensor], Tensor] = torch.zeros_like

    def weight(self, mean: Tensor) -> Tensor:
        return self.samples.get(mean, mean)


class Gaussians(nn.Module):
    """An independent normal posterior for each number in `means`, which stay in their layers."""

    def __init__(self, means: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.means = means
        # Each is the log of the posterior's standard deviation over the prior's, so a row of
        # zeros stands for an annotator of whom nothing is known.
        self.log_shares = nn.ParameterList(
            torch.full_like(mean[:, :1] if key == WIDE else mean, START_SHARE).log()
            for key, mean in means.items()
        )
        self.stored = {f"log_std_share.{key}": log_share for key, _, log_share in self._each()}

    def std_of_wide(self, rows: Tensor | SparseRows) -> Tensor | float:
        """The standard deviation of the outputs of the `WIDE` layer, for each of its `rows`."""
        if WIDE not in self.means:
            return 0.0
        variance = rows.square() @ (2 * self.stored[f"log_std_share.{WIDE}"]).exp()
        return PRIOR_STD[WIDE] * (variance + 1e-12).sqrt()

    def draw(self) -> Draw:
        """A random sample, through which gradients reach the posterior."""
        return self._draw(torch.randn_like, torch.randn_like)

    def fixed_draws(self, n_pairs: int) -> Iterator[Draw]:
        """Samples in opposite pairs, the same at each call and for every item and annotator.

        Each output is a fair sample of itself, and does not depend on the rest of the data.
        """
        for seed in range(n_pairs):
            for sign in (1, -1):
                noise = partial(_noise, torch.Generator().manual_seed(seed), sign)
                yield self._draw(noise, partial(noise, first_axis=1))

    def divergence(self) -> Tensor:
        """The Kullback-Leibler divergence of the posterior from the prior."""
        terms = []
        for key, mean, log_share in self._each():
            of_spread = ((2 * log_share).expm1() / 2 - log_share).sum()
            n_sharing = mean.shape[1] if key == WIDE else 1
            of_mean = mean.flatten() @ mean.flatten() / (2 * PRIOR_STD[key] ** 2)
            terms.append(of_mean + n_sharing * of_spread)
        return torch.stack(terms).sum()

    def _draw(
        self, noise: Callable[[Tensor], Tensor], row_noise: Callable[[Tensor], Tensor]
    ) -> Draw:
        samples = {}
        for key, mean, log_share in self._each():
            if key != WIDE:
                sample = (row_noise if key in PER_ANNOTATOR else noise)(mean)
                samples[mean] = mean + PRIOR_STD[key] * log_share.exp() * sample
        return Draw(samples, row_noise)

    def _each(self) -> Iterator[tuple[str, Tensor, Tensor]]:
        return zip(self.means, self.means.values(), self.log_shares, strict=True)


def _noise(generator: torch.Generator, sign: int, like: Tensor, first_axis: int = 0) -> Tensor:
    return sign * torch.randn(like.shape[first_axis:], generator=generator).to(like)
