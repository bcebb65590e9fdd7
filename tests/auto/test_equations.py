"""Each piece of `auto` against a slow twin that really leaves the item out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.linear_model import Ridge

import annotrust
from annotrust import simulate
from annotrust.engine.shards import LocalShards
from annotrust.features import ridge
from annotrust.methods.auto.crowd import fit_crowd
from annotrust.methods.auto.difficulty import accuracy_given_others
from annotrust.methods.auto.em import em_round
from annotrust.methods.auto.expertise import Expertise
from annotrust.methods.auto.guessing import fit_guessing, second_opinion, weights_of
from annotrust.methods.auto.pooling import Batches
from annotrust.methods.coin.mace import MACE
from annotrust.methods.frames.coin import Tosses
from annotrust.stats.calibration import pool
from annotrust.stats.stacking import Judged, Stack, _design, _laplace


def small_crowd(n_items=12, task="plain", **options):
    crowd = simulate.crowd(task, 5, n_items=n_items, labels_per_item=4, **options)
    return annotrust.read(crowd.annotations)


def confusion_without(item, annotator, data, posterior, prior, shift):
    """(true, given), counted afresh from every other item."""
    counts = np.zeros((data.n_classes, data.n_classes))
    for i, j, given in zip(data.item, data.annotator, data.label, strict=True):
        if j == annotator and i != item:
            counts[:, given] += posterior[i]
    odds = (counts.trace() + prior.skill[0]) / (counts.sum() - counts.trace() + prior.skill[1])
    right = np.full(data.n_classes, odds / (1 + odds))
    counts += prior.row_weight * (np.diag(right) + (1 - right)[:, None] * prior.spread.T)
    counts *= np.exp(shift * np.eye(data.n_classes))
    return counts / counts.sum(axis=1, keepdims=True)


def batch_mix_without(item, data, posterior, weight):
    """The mean class mix of the other items of this item's annotators, over the overall mix."""
    overall = (posterior.sum(axis=0) + 1) / (len(posterior) + data.n_classes)
    mixes = []
    for annotator in data.annotator[data.item == item]:
        others = data.item[(data.annotator == annotator) & (data.item != item)]
        mixes.append((posterior[others].sum(axis=0) + weight * overall) / (len(others) + weight))
    return np.mean(mixes, axis=0) / overall


def enumerate_classes(prior, tables, labels):
    joint = prior.copy()
    for true in range(len(prior)):
        for table, given in zip(tables, labels, strict=True):
            joint[true] *= table[true, given]
    return joint / joint.sum()


def test_posterior_and_expected_accuracy_match_enumeration(monkeypatch):
    monkeypatch.setattr(Batches, "of", lambda classes, _: Batches(classes, 5.0))
    data, rng = small_crowd(n_classes=3), np.random.default_rng(0)
    shards = LocalShards(data)
    state = fit_crowd(shards, None, (), max_iter=2, tol=0)
    prior, shift = rng.dirichlet(np.ones(3), data.n_items), rng.normal(size=len(data))
    shards.scatter("log_prior", by_item=np.log(prior))
    shards.scatter("shift", by_annotation=shift)
    model, before = state.model._replace(vote_pull=0.0), shards.posterior.copy()
    ease, variance = rng.normal(size=data.n_items), 0.7

    shards.scatter("ease", by_item=ease)
    expected_accuracy, _ = accuracy_given_others(shards.shards[0], model, variance, np.zeros(5))
    em_round(shards, state)

    for i in range(data.n_items):
        rows, start = (
            np.flatnonzero(data.item == i),
            prior[i] * batch_mix_without(i, data, before, 5),
        )
        tables = np.array(
            [
                confusion_without(i, data.annotator[r], data, before, model.prior, shift[r])
                for r in rows
            ]
        )
        labels = data.label[rows]
        pulled = start * np.exp(state.model.vote_pull * data.votes()[i])
        assert_allclose(shards.posterior[i], enumerate_classes(pulled, tables, labels))

        own, *rest = tables.diagonal(axis1=1, axis2=2)
        residual = sum(np.eye(3)[labels[1:]] - rest)
        effect = (ease[i] / variance + residual) / (1 / variance + sum(a * (1 - a) for a in rest))
        others = enumerate_classes(start, tables[1:], labels[1:])
        assert_allclose(expected_accuracy[rows[0]], others @ expit(logit(own) + effect))


def test_the_evidence_of_the_stack_matches_integration():
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.1, 0.9, 60)
    gold, nobody = (rng.random(60) < chance).astype(int), np.zeros(0, dtype=int)
    items = Judged(np.c_[1 - chance, chance], gold, np.zeros(60, int), nobody, nobody, nobody + 0.0)
    mean, spread = np.array([1.0, 0, 0, 0]), np.array([0.5, 0, 0, 0])

    weights, log_evidence = _laplace(_design(items, nobody), gold, mean, spread)

    grid = np.linspace(-2, 4, 601)
    stacks = [Stack.neutral(0, 2)._replace(model=weight) for weight in grid]
    joint = [s.apply(items)[np.arange(60), gold].prod() for s in stacks] * norm.pdf(grid, 1, 0.5)
    assert weights[0] == pytest.approx(grid[joint.argmax()], abs=0.01)
    assert log_evidence == pytest.approx(np.log(np.trapezoid(joint, grid)), abs=0.02)


def test_dense_ridge_matches_refitting_without_each_item(monkeypatch):
    monkeypatch.setattr(ridge, "DENSE_PENALTIES", (0.5,))
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(20, 4)), rng.normal(size=(20, 2))
    known = np.arange(20) < 17

    scores, _ = ridge.DenseRidge(features, known).fit(targets * known[:, None])

    for i in range(20):
        seen = known & (np.arange(20) != i)
        twin = Ridge(0.5, fit_intercept=False).fit(features[seen], targets[seen])
        assert_allclose(scores[i], twin.predict(features[[i]])[0])


@pytest.mark.parametrize("is_refit", [False, True])
def test_sparse_ridge_matches_refitting_without_each_fold(monkeypatch, is_refit):
    monkeypatch.setattr(ridge, "BLOCK_ENTRIES", 400)
    rng = np.random.default_rng(0)
    features = sparse.random_array((60, 200), density=0.05, rng=rng, format="csr") / 2
    targets = rng.normal(size=(60, 7))  # More classes than are solved side by side.
    model = ridge.SparseRidge(features, np.ones(60, dtype=bool))
    if is_refit:
        model.fit(targets + rng.normal(size=(60, 1)))

    scores, weights = model.fit(targets)

    twin, dense = Ridge(ridge.PENALTY, fit_intercept=False), features.toarray()
    assert_allclose(weights, twin.fit(dense, targets).coef_.T, atol=0.05)
    for left_out in (model.fold == fold for fold in range(10)):
        twin.fit(dense[~left_out], targets[~left_out])
        assert_allclose(scores[left_out], twin.predict(dense[left_out]), atol=0.05)


def test_sparse_ridge_learns_a_rare_class_beside_common_ones():
    label = np.repeat([0, 1, 2], [15_000, 15_000, 20])
    targets = np.eye(3)[label]
    model = ridge.SparseRidge(sparse.csr_array(targets), np.ones(len(label), dtype=bool))

    scores, _ = model.fit(targets - targets.mean(axis=0))

    assert (scores.argmax(axis=1) == label).all()


def test_an_annotation_does_not_move_its_own_shift():
    data, rng = small_crowd(2000), np.random.default_rng(0)
    features = rng.normal(size=(data.n_items, 2))
    right = (rng.random(len(data)) < np.where(features[data.item, 0] > 0, 0.8, 0.2)).astype(float)
    flipped = np.concatenate([1 - right[:1], right[1:]])
    shifts = []
    for p_correct in (right, flipped):
        model = Expertise(data, features, np.zeros(5, dtype=bool), np.zeros(len(data), dtype=bool))
        model.step(p_correct, np.full(len(data), 0.5))
        shifts.append((model.shift[0], model.weights[data.annotator[0]] @ features[0]))

    left_out_moved, left_in_moved = np.abs(np.subtract(*shifts))
    assert left_out_moved < left_in_moved / 50


def test_the_second_opinion_is_mace():
    data = small_crowd(300, n_classes=3)
    shards = LocalShards(data)
    state = fit_crowd(shards, None, (), max_iter=300, tol=1e-12)

    weights = weights_of(shards.shards[0], fit_guessing(shards, state, None))

    mace = annotrust.aggregate(data, method="mace", tol=1e-12, max_iter=300)
    found = second_opinion(shards.shards[0], state.model, weights)
    assert_allclose(found, mace.fit.posterior, atol=1e-4)


def test_the_pool_keeps_order_and_ties_and_is_not_swayed_by_many_remote_classes():
    two = pool([np.array([0.9, 0.1]), np.array([0.5, 0.5])], [0.75, 0.25], 0.5)
    tied = pool([np.array([0.4, 0.4, 0.15, 0.05])], [1], 0.7)
    many = pool([np.r_[0.95, np.full(9999, 0.05 / 9999)]], [1], 0.7)

    assert two[0] / two[1] == pytest.approx((0.8 / 0.2) ** 0.5, rel=0.02)
    assert tied[0] == tied[1] > tied[2] > tied[3]
    assert many[0] > 0.8


def test_the_weights_of_single_votes_are_those_of_maces_whole_table():
    rng = np.random.default_rng(0)
    tosses = Tosses(*rng.exponential(5, (2, 4, 3)), np.zeros(3))

    odds, weights = MACE().odds(tosses), MACE().cell_weights(tosses, np.nonzero(tosses.heads))

    assert weights == pytest.approx(odds.log_hit - odds.log_miss)
