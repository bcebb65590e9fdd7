"""Annotators who agree with each other far more than their skill explains.

Between independent annotators, agreement beyond chance is the product of two skills:

    P(a and b agree) = chance(a, b) + skill[a] * skill[b]

A pair that clearly exceeds this shares its mistakes. No method's labels are consulted, because a
group of copies can outvote everyone else and so make its own mistakes look right.
"""

from typing import NamedTuple

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize
from annotrust.engine.shards import Shard, Shards, Sums, dense

MAX_COMPARED = 1024
"""Only this many of the busiest annotators are compared, which bounds the table of pairs."""
MIN_SHARED = 15
"""On fewer items, not even perfect agreement would pass the test of significance."""
MIN_LIKENESS = 0.4
"""People who merely find the same items hard stay below this."""
COPY_LIKENESS = 0.87
"""Copying 19 answers in 20 passes this. One model that is asked in two ways usually does not."""
STANDARD_ERRORS = 3.5
"""Strict, since a crowd has thousands of pairs. With more, it rises until one passes by luck."""
SKILL_ERRORS = 2.0
"""Skills are taken this many standard errors above their estimates, in the annotators' favour."""
MIN_TOTAL_LIKENESS = 0.75
"""One moderate link can be two careful people on an easy batch; a close one or several cannot."""


class Links(NamedTuple):
    """Pairs of annotators who share their mistakes. Every array has one entry per pair."""

    first: Ints
    second: Ints
    shared: Ints
    """How many items both labelled."""
    agreement: Floats
    expected: Floats
    """The agreement that working apart would give."""

    @property
    def likeness(self) -> Floats:
        """The share of the expected disagreements that is missing: 1 for an exact copy."""
        return (self.agreement - self.expected) / (1 - self.expected)

    @property
    def is_copy(self) -> Bools:
        """Whether the answers are near-identical. Otherwise the errors are only correlated."""
        # With two more disagreements, a short run of agreement is not enough.
        return self._replace(agreement=self.agreement - 2 / self.shared).likeness >= COPY_LIKENESS

    @property
    def firm(self) -> "Links":
        """The links of annotators who have one close link, or several moderate ones."""
        total = np.bincount(np.r_[self.first, self.second], np.tile(self.likeness, 2))
        return self.take(np.minimum(total[self.first], total[self.second]) >= MIN_TOTAL_LIKENESS)

    def copies(self, kin: Ints) -> "Links":
        """The links that need explaining, which a likeness within a family does not."""
        return self.take(self.is_copy & (kin[self.first] != kin[self.second]))

    def take(self, pairs: Bools | Ints) -> "Links":
        return Links._make(column[pairs] for column in self)


def find_links(shards: Shards) -> Links:
    """The pairs who seem to share their mistakes. It takes two other annotators to tell."""
    given, right_on_gold, given_on_gold = map(dense, shards.sweep(_count_answers))
    busy = np.argsort(-given.sum(axis=1), kind="stable")[:MAX_COMPARED]
    busy = np.sort(busy[given[busy].sum(axis=1) >= MIN_SHARED])
    if len(busy) < 4:
        return Links(busy[:0], busy[:0], busy[:0], np.zeros(0), np.zeros(0))
    ceiling = _most_skill_on_gold(given, right_on_gold, given_on_gold)[busy]
    links = _beyond_skill(_pairs_by_chance(shards, given, busy), ceiling)
    links = links.take(np.lexsort((links.second, links.first)))
    return links._replace(first=busy[links.first], second=busy[links.second])


def _pairs_by_chance(shards: Shards, given: Floats, busy: Ints) -> Links:
    """All pairs who met, numbered as in `busy`, with the agreement that chance would give."""
    place = np.full(len(given), -1)
    place[busy] = np.arange(len(busy))
    commonest = int(given.sum(axis=0).argmax())
    (table,) = shards.sweep(_count_pairs, place, commonest)
    neither, only_first, only_second, both, alike = table
    shared = neither + only_first + only_second + both + alike
    second, first = np.tril_indices(len(busy))
    met = np.flatnonzero((shared > 0) & (first < second))
    first, second, shared = first[met], second[met], shared[met]
    agreement, by_first, by_second = (
        (both + x)[met] / shared for x in (alike, only_first, only_second)
    )
    # Two people may share a batch in which the commonest class is commoner still, so its part in
    # chance agreement is taken from their shared items.
    rest = normalize(given[busy] * (np.arange(given.shape[1]) != commonest))
    on_rest = (1 - by_first) * (1 - by_second) * (rest @ rest.T)[first, second]
    return Links(first, second, shared, agreement, by_first * by_second + on_rest)


def _beyond_skill(pairs: Links, ceiling: Floats) -> Links:
    """The `pairs` that the highest plausible skills cannot explain."""
    kappa = np.clip((pairs.agreement - pairs.expected) / (1 - pairs.expected + 1e-9), 0, 1)
    suspect = np.flatnonzero((pairs.shared >= MIN_SHARED) & (kappa > MIN_LIKENESS))
    first, second, shared, agreement, chance = suspects = pairs.take(suspect)
    if not len(suspect):
        return suspects

    errors = max(STANDARD_ERRORS, -scipy.special.ndtri(1 / np.sum(pairs.shared >= MIN_SHARED)))

    def given_skills(skill: Floats) -> Links:
        expected = np.clip(chance + skill[first] * skill[second], 0.01, 0.99)
        return suspects._replace(expected=expected)

    def exceeds(skill: Floats) -> Bools:
        expected = given_skills(skill).expected
        return agreement - expected > errors * np.sqrt(expected * (1 - expected) / shared)

    cells = pairs.second * len(ceiling) + pairs.first

    def square(values: Floats) -> Floats:
        table = np.zeros((len(ceiling), len(ceiling)), np.float32)
        table.reshape(-1)[cells] = values
        return table + table.T

    target = square(pairs.agreement - pairs.expected)
    weight, likeness = square(pairs.shared * _trust(MIN_LIKENESS, 0.0)), np.zeros(len(shared))
    skill = np.full(len(ceiling), 0.5)
    for _ in range(4):
        weight[first, second] = weight[second, first] = shared * _trust(kappa[suspect], likeness)
        skill = _fit_skills(target, weight, skill).clip(-ceiling, ceiling)
        likeness = given_skills(skill).likeness.clip(0, 1)
    found = (likeness > MIN_LIKENESS) & exceeds(np.abs(skill))
    if found.any():
        # A share of agreement has a variance of at most a quarter over the number of items.
        highest = _highest_skills(skill, weight.astype(float), square(0.25 / pairs.shared))
        found &= exceeds(np.minimum(highest, ceiling))
    return given_skills(skill).take(found)


def _trust(kappa: Floats | float, likeness: Floats | float) -> Floats | float:
    """Close agreement is the very thing in question, so skills are fitted to the other pairs."""
    return (1 - kappa) ** 2 * (1 - likeness) ** 4 + 1e-4


def _fit_skills(target: Floats, weight: Floats, start: Floats) -> Floats:
    """Weighted least squares for `skill[a] * skill[b] = target[a, b]`."""
    skill, weighted = start.astype(target.dtype), weight * target
    for _ in range(60):
        step = (weighted @ skill / (weight @ skill**2 + 1e-9) - skill) / 2
        skill += step
        if np.abs(step).max() < 1e-5:
            break
    return skill.astype(float)


def _highest_skills(skill: Floats, weight: Floats, variance: Floats) -> Floats:
    """An upper bound on each skill, from the sandwich variance of the least squares."""

    def information(weight: Floats) -> Floats:
        return np.diag(weight @ skill**2 + 1e-9) + weight * np.outer(skill, skill)

    bread, meat = information(weight), information(weight**2 * variance)
    inverse, size = np.linalg.inv(bread), np.abs(skill) + 1e-9
    own = meat.diagonal() / bread.diagonal() ** 2
    from_colleagues = ((inverse @ meat * inverse).sum(axis=1) - own).clip(0)
    # A squared skill is inversely proportional to how well the colleagues agree with each other.
    # Among poor colleagues that may be near 0, and then no skill can be ruled out.
    lowest_agreement = 1 - 2 * SKILL_ERRORS * np.sqrt(from_colleagues) / size
    return np.asarray((size + SKILL_ERRORS * np.sqrt(own)) / np.sqrt(lowest_agreement.clip(1e-9)))


def _most_skill_on_gold(given: Floats, right: Floats, total: Floats) -> Floats:
    """Per annotator, the highest skill that their answers to gold items allow."""
    chance = min((normalize(given.sum(axis=0)) ** 2).sum(), 0.99)
    lead = np.abs((right + chance) / (total + 1) - chance) + 1 / np.sqrt(total + 1)
    return np.asarray(lead / np.sqrt(1 - chance))


def _count_answers(shard: Shard) -> Sums:
    """Per annotator: answers by class, right answers to gold items, and all answers to those."""
    votes, given, gold = shard.votes, shard.sum_by_answer(), shard.votes.gold[shard.item]
    on_gold = (votes.annotator[rows] for rows in (gold == votes.label, gold >= 0))
    return given, *(np.bincount(annotator, minlength=shard.n_annotators) for annotator in on_gold)


def _count_pairs(shard: Shard, place: Ints, commonest: int) -> Sums:
    """Per pair, in the order of a lower triangle, the shared items of five sorts.

    They are those on which neither, the first, the second or both gave the commonest class, and
    then those on which both gave the same other class.
    """
    compared = np.flatnonzero(place[shard.votes.annotator] >= 0)
    who, label = place[shard.votes.annotator[compared]], shard.votes.label[compared]
    item, is_commonest, size = shard.item[compared], label == commonest, place.max() + 1
    table = np.zeros((5, n_pairs := size * (size + 1) // 2), dtype=np.int32)
    as_first = who + n_pairs * is_commonest
    as_second = who * (who + 1) // 2 + 2 * n_pairs * is_commonest
    other_class = np.where(is_commonest, -1 - compared, label)
    # Each row meets the one after it, then the one after that, for as long as its item lasts.
    rows, lag, n_later = np.arange(len(item)), 0, np.cumsum(np.bincount(item))[item]
    n_later -= rows + 1
    while len(rows := rows[n_later[rows] > lag]):
        lag += 1
        later = rows + lag
        alike = other_class[rows] == other_class[later]
        np.add.at(
            table.reshape(-1), as_first[rows] + as_second[later] + 4 * n_pairs * alike, np.int32(1)
        )
    return (table,)
