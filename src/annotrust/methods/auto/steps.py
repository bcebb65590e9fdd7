"""What `auto` does on one shard. `shard.state` holds the arrays of its `Batch`."""

import numpy as np

from annotrust.core.arrays import Floats, Ints
from annotrust.engine.shards import Shard, Sums
from annotrust.methods.auto import kernels
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.kernels import Batch, Panel
from annotrust.methods.auto.tallies import Tallies


def batch_of(shard: Shard, panel: Panel, *, leave_out: bool = True) -> Batch:
    """A shard's arrays, with neutral ones for what has not been set."""
    state, nothing = shard.state, np.zeros(len(shard.posterior))
    return Batch(
        votes=shard.votes,
        log_prior=state.get("log_prior", panel.pool.log_prior[None]),
        counted=state.get("counted", nothing) if leave_out else nothing,
        voice=state.get("voice", np.ones(1)),
        shift=state.get("shift", np.zeros(1)),
    )


def count_labels(shard: Shard) -> Sums:
    """Each annotator's labels by class, and the numbers of annotated and of gold items."""
    votes, k = shard.votes, shard.n_classes
    cell = votes.annotator.astype(np.int64) * k + votes.label
    given = np.bincount(cell, minlength=shard.n_annotators * k).reshape(-1, k)
    return given, np.count_nonzero(np.diff(votes.offsets)), np.count_nonzero(votes.gold >= 0)


def start(shard: Shard, weight: Floats, copies: Copies) -> Sums:
    """Set the posterior to the shares of a vote with a `weight` per annotator."""
    votes, posterior = shard.votes, shard.posterior
    shard.state["voice"] = copies.voices(shard)
    posterior[:] = 1e-9
    np.add.at(posterior, (shard.item, votes.label), weight[votes.annotator] * shard.state["voice"])
    gold = np.flatnonzero(votes.gold >= 0)
    posterior[gold] = 0
    posterior[gold, votes.gold[gold]] = 1
    posterior /= posterior.sum(axis=1, keepdims=True)
    return ()


def recount(shard: Shard, own_tables: bool, without_gold: float) -> Tallies:
    """Decide which items count toward annotators' records, and tally those.

    A lone vote can only agree with itself, so its item does not count. Other items count with
    the weight `without_gold`, unless they have gold.
    """
    voice = np.broadcast_to(shard.state["voice"], shard.votes.label.shape)
    voices = np.bincount(shard.item, voice, len(shard.posterior))
    counted = np.where(shard.votes.gold >= 0, 1.0, without_gold * (voices >= 1.5))
    shard.state["counted"] = counted
    tallies = Tallies.empty(shard.n_annotators, shard.n_classes, own_tables)
    kernels.tally(shard.votes, counted, shard.posterior, tallies)
    return tallies


def update(shard: Shard, panel: Panel, leave_out: bool) -> Sums:
    """The E step. Returns the log likelihood, then the new `Tallies`."""
    tallies = Tallies.empty(shard.n_annotators, shard.n_classes, panel.own_tables)
    return kernels.update(panel, batch_of(shard, panel), shard.posterior, tallies), *tallies


def residuals(shard: Shard, panel: Panel, informed: Floats) -> Sums:
    """The sums behind `Dependence`. Copies are left out: their dependence is already allowed for."""
    batch = batch_of(shard, panel)
    weight = informed[shard.votes.annotator] * batch.voice
    product, ceiling = kernels.pair_residuals(panel, batch, shard.posterior, weight)
    return product.sum(), (product**2).sum(), ceiling.sum()


def log_joint(shard: Shard, panel: Panel, items: Ints, out: Floats) -> Floats:
    """Prior plus evidence for `items`, whatever their gold, written to `out`."""
    batch = batch_of(shard, panel)
    kernels.weigh_items(panel, batch, items, shard.posterior, out)
    out += batch.log_prior if len(batch.log_prior) == 1 else batch.log_prior[items]
    return out


def judge_gold(shard: Shard, panel: Panel) -> Sums:
    """The log joint of the gold items and their gold, each in a list, since lists add up."""
    items = np.flatnonzero(shard.votes.gold >= 0)
    judged = log_joint(shard, panel, items, np.empty((len(items), shard.n_classes)))
    return [judged], [shard.votes.gold[items]]
