"""Enhanced Bayesian classifier combination."""

from dataclasses import dataclass, replace

import numpy as np

from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Floats, normalize
from annotrust.core.errors import UnsupportedDataError, plural
from annotrust.core.fit import MAX_CONFUSION_CELLS, Fit, Parameters
from annotrust.engine.em import best_run
from annotrust.engine.shards import Shard
from annotrust.methods.frames import dirichlet
from annotrust.methods.frames.base import Context, Method, Needs
from annotrust.methods.frames.confusion import Counts, Tables, count, e_step
from annotrust.methods.frames.options import option
from annotrust.methods.frames.unsharded import observed, shares, whole, with_history

SUBTYPE_PRIOR = 0.1


@dataclass(frozen=True, kw_only=True)
class EBCC(Method):
    """IBCC in which each class has `subtypes`, so that annotators can err together.

    P(j gives l | the class is k and the subtype is g) = confusion[j, k, g, l].

    It keeps the best of `n_init` random starts. The class prior is the vote's own shares, so its
    bound is no evidence that could be compared with another model's.

    >>> result = aggregate(frame, method=EBCC(subtypes=3))
    >>> matrices = result.confusions
    """

    name = "ebcc"
    citation = (
        "Li, Rubinstein and Cohn (2019), Exploiting Worker Correlation for Label Aggregation "
        "in Crowdsourcing"
    )
    needs = Needs(few_classes=True)

    subtypes: int = option(10, above=0)
    diagonal: float = option(4.0, above=0)
    off_diagonal: float = option(1.0, above=0)
    n_init: int = option(5, above=0)
    max_iter: int = option(500, minimum=0)
    tol: float = option(1e-6, minimum=0)

    def check(self, data: Annotations) -> None:
        super().check(data)
        rows = self.subtypes * (data.n_annotators * data.n_classes + data.n_items)
        if rows * data.n_classes > MAX_CONFUSION_CELLS:
            raise UnsupportedDataError(
                f"ebcc with {plural(self.subtypes, 'subtype')} of each class is too large for "
                f"{data!r}. Use fewer subtypes, or ibcc or auto."
            )

    def fit(self, data: Annotations, context: Context) -> Fit:
        shard, voted, rng = self._shard(data), shares(data, data.votes()), context.rng()
        class_prior = np.maximum(voted[observed(data)].sum(axis=0), 1e-6)

        def start() -> Counts:
            split = rng.dirichlet(np.ones(self.subtypes), voted.shape)
            shard.posterior[:] = (voted[:, :, None] * split).reshape(shard.posterior.shape)
            return count(shard, data.n_classes)

        def step(counts: Counts) -> tuple[Counts, float]:
            tables = self._tables(data, counts, class_prior)
            log_likelihood, *new_counts = e_step(shard, tables)
            return Counts(*new_counts), (log_likelihood + tables.penalty) / max(len(data), 1)

        starts = (start() for _ in range(self.n_init))
        run = best_run(step, starts, max_iter=self.max_iter, tol=self.tol)
        parameters = run.state.as_parameters(class_prior=class_prior)
        return with_history(self.predict(data, parameters), run)

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        shard, counts, k = self._shard(data), Counts.of(parameters), data.n_classes
        e_step(shard, self._tables(data, counts, parameters["class_prior"]))
        rows = normalize(counts.confusions + self._prior(k), axis=1).reshape(
            -1, k, k, self.subtypes
        )
        mixture = normalize(counts.classes.reshape(k, -1) + SUBTYPE_PRIOR / self.subtypes)
        return Fit(
            posterior=shares(data, shard.posterior.reshape(data.n_items, k, -1).sum(axis=2)),
            parameters=parameters,
            confusions=np.einsum("jlkg,kg->jkl", rows, mixture),
        )

    def class_counts(self, data: Annotations, parameters: Parameters) -> Floats:
        return parameters["class_counts"].reshape(data.n_classes, self.subtypes).sum(axis=1)

    # The kernels take every subtype of every class for a class of its own.

    def _shard(self, data: Annotations) -> Shard:
        """A shard without gold, which says nothing of subtypes and enters through the prior."""
        votes = whole(replace(data, gold=np.full_like(data.gold, NO_GOLD))).votes
        return Shard(
            votes, data.n_annotators, np.zeros((data.n_items, data.n_classes * self.subtypes))
        )

    def _prior(self, n_classes: int) -> Floats:
        prior = dirichlet.confusion_prior(n_classes, self.diagonal, self.off_diagonal)
        return np.repeat(prior, self.subtypes, axis=1)

    def _tables(self, data: Annotations, counts: Counts, class_prior: Floats) -> Tables:
        by_class = counts.classes.reshape(data.n_classes, -1)
        log_table, rows = dirichlet.update(self._prior(data.n_classes), counts.confusions, axis=1)
        log_class, classes = dirichlet.update(class_prior, by_class.sum(axis=1))
        log_subtype, subtypes = dirichlet.update(SUBTYPE_PRIOR / self.subtypes, by_class)
        log_prior = (log_class[:, None] + log_subtype).reshape(1, -1)
        if data.has_gold.any():
            owner = np.repeat(np.arange(data.n_classes), self.subtypes)
            ruled_out = data.has_gold[:, None] & (data.gold[:, None] != owner)
            log_prior = np.where(ruled_out, -np.inf, log_prior)
        return Tables(log_prior, log_table, rows + classes + subtypes)
