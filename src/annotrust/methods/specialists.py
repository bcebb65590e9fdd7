"""Who looks for only some of the classes, where an answer may have any number of them.

A team for each class does, and so does a model that knows a few. Their silence says nothing of the
other classes. A pick is a tick or a box, and the picks of one `target` are of one class of an item,
or of one object. Spans weigh silence by degrees instead, since rules find only a part of a class.
"""

from functools import cached_property

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize, pair_codes, sum_by
from annotrust.core.errors import plural, preview
from annotrust.core.fit import Parameters
from annotrust.core.responses import Responses

SELDOM = 0.1
"""The share of a class's targets that someone who does not look for it picks by another name."""
RARE = 0.25
"""Up to this share of the usual rate, a class may not be a part of someone's work."""
DECISIVE = np.log(1000)
"""A log Bayes factor that leaves no doubt."""
FEW_PICKS = 7
"""So many picks or fewer may be chance."""


def ignored_classes(data: Responses, target: Ints, is_true: Bools, is_false: Bools) -> Bools:
    """(annotator, class): who does not give it, though colleagues often do on the same items.

    Gold shows some picks to be true or false. It is simply right to leave out a class whose picks
    are false, so they must be credible, or else come from a team with classes of its own.
    """
    is_rare = _is_rare(data, counts := _counts(data))
    if not (len(target) and is_rare.any()):
        return np.zeros_like(is_rare)
    picks = _Picks(data, target, is_rare)

    def total(counted: Floats | Bools) -> Floats:
        return sum_by(picks.label, counted, data.n_classes)

    is_sound, is_confirmed = picks.is_sound(), total(picks.is_shared | is_true) > FEW_PICKS
    # People who take turns never share a target, but it is no chance that each has the class.
    of_families = sum_by(data.who.kin, counts, data.n_annotators)
    is_confirmed |= (of_families > FEW_PICKS).sum(axis=0) > 1
    # A class that nobody confirms may be one person's habit, unless such are most of their work.
    is_own_work = np.bincount(picks.who, 0.5 - is_confirmed[picks.label])[picks.who] > 0
    is_credible = total((is_sound & (is_confirmed[picks.label] | is_own_work)) - 0.5) > 0
    is_slip = counts <= 1 + SELDOM**2 * data.n_readings[:, None]
    ignores = ((picks.evidence > DECISIVE) & is_credible) | picks.by_team(is_slip)
    # Whoever gives a class now and then, as in a pilot, may rather be right that it is rare.
    ignores &= is_slip | (is_confirmed & is_credible)
    return np.asarray(ignores & (SELDOM * (total(is_false) - FEW_PICKS) < total(is_true)))


def still_ignored(data: Responses, parameters: Parameters) -> Bools:
    """What a saved model has for ignored, less the classes that these answers do give."""
    return np.asarray(
        parameters.per_annotator.get("ignores", False) & _is_rare(data, _counts(data))
    )


def left_to_others(data: Responses, parameters: Parameters) -> Bools:
    """What is not held against anyone: the ignored classes of those who have a share of the work.

    Whoever does just a part of what all the others do has no such share.
    """
    ignores = still_ignored(data, parameters)
    return np.asarray(ignores & (~ignores & ignores.any(axis=0)).any(axis=1, keepdims=True))


def specialist_warnings(data: Responses, ignores: Bools) -> tuple[str, ...]:
    warnings, counts = [], _counts(data, data.is_shared[data.item])
    if len(who := np.flatnonzero(ignores.any(axis=1))):
        warnings.append(
            f"{plural(len(who), 'annotator')} did not look for every class, as "
            f"{preview(data.annotators[who[:1]])} did not for "
            f"{preview(data.classes[ignores[who[0]]], 3)}. Their silence does not count against "
            "those who did."
        )
    is_lone = (counts > FEW_PICKS) & ((counts > 0).sum(axis=0) == 1) & ~ignores.any(axis=0)
    if len(who := np.flatnonzero(is_lone.any(axis=1))):
        warnings.append(
            f"Only {preview(data.annotators[who[:1]])} gives "
            f"{preview(data.classes[is_lone[who[0]]], 3)}, and the others' silence counts against "
            "that. If they were not asked about it, give gold that has it, or aggregate it by "
            "itself."
        )
    return tuple(warnings)


def _counts(data: Responses, is_counted: Bools | None = None) -> Floats:
    """(annotator, class): the picks in these rows, or in all."""
    rows, label = data.picks
    cell = data.annotator[rows] * np.int64(data.n_classes) + label
    weight = np.ones(len(rows)) if is_counted is None else is_counted[rows]
    shape = data.n_annotators, data.n_classes
    return sum_by(cell, weight, shape[0] * shape[1]).reshape(shape)


def _is_rare(data: Responses, counts: Floats) -> Bools:
    """(annotator, class): whether they give it far less often than its usual givers do."""
    n_readings = data.n_readings[:, None]
    usual = (counts**2 / n_readings.clip(1)).sum(axis=0) / counts.sum(axis=0).clip(1)
    return np.asarray(counts <= 1 + RARE * usual * n_readings)


class _Picks:
    def __init__(self, data: Responses, target: Ints, is_rare: Bools) -> None:
        rows, self.label = data.picks
        self.data, self.target, self.is_rare = data, target, is_rare
        self.who, self.item = data.annotator[rows], data.item[rows]
        self.n_backers = np.bincount(target)[target]
        self.saw = data.seen_by(1).sign()

    @cached_property
    def evidence(self) -> Floats:
        """(annotator, class): the log Bayes factor for not looking. It is 0 unless `is_rare`.

        The targets that they pick, by any name, are Poisson with the mean `due` or `SELDOM * due`.
        """
        who, label, n_targets = self.who, self.label, self.target.max() + 1

        def on_own_items(weight: Floats | float) -> Floats:
            targets = self._by_class(weight / self.n_backers, self.item, self.data.n_items)
            return np.asarray((self.saw.T @ targets).toarray())

        shape = self.data.n_annotators, n_targets
        picked = scipy.sparse.csr_array((np.ones(len(who)), (who, self.target)), shape).sign()
        found = (picked @ self._by_class(1 / self.n_backers, self.target, n_targets)).toarray()
        # As often as those who picked them do, and in proportion to one's own diligence elsewhere.
        usual = on_own_items(found[who, label] / on_own_items(1)[who, label])
        due = usual * (normalize(found) * found / usual.clip(1e-9)).sum(axis=1, keepdims=True)
        return np.asarray(((1 - SELDOM) * due + np.log(SELDOM) * found) * self.is_rare)

    @cached_property
    def is_meant(self) -> Bools:
        """Which picks are not the slips of someone who plainly does not look for their class."""
        return np.asarray(self.evidence[self.who, self.label] <= DECISIVE)

    @cached_property
    def gives(self) -> scipy.sparse.csr_array:
        """(annotator, class)"""
        return self._by_class(self.is_meant * 1.0, self.who, self.data.n_annotators) > 0

    @cached_property
    def n_echoes(self) -> Floats:
        """Per pick: the others of its target, without slips."""
        return np.asarray(np.bincount(self.target, self.is_meant)[self.target] - self.is_meant)

    @property
    def is_shared(self) -> Bools:
        return np.asarray(self.is_meant & (self.n_echoes > 0))

    def is_sound(self) -> Bools:
        """Whether its annotator's picks, and its class's, are shared half as often as usual."""
        data, n_readings = self.data, self.data.n_readings
        n_others = (self.saw @ self.gives).tocsr()[self.item, self.label] - self.is_meant * 1
        is_checked, shared = n_others > 0, (self.n_echoes / n_others.clip(1)).clip(max=1)
        if not data.SHOWS_ITEM:  # Ticks of a common class are often shared by chance.
            n_chances = (n_readings @ self.gives).clip(1)
            shared -= np.bincount(self.label, self.is_meant)[self.label] / n_chances[self.label]
        shared *= is_checked
        total, n = (sum_by(self.who, x, data.n_annotators) for x in (shared, is_checked))
        usual = n_readings @ (total / n.clip(1)) / max(n_readings @ (n > 0), 1)
        excess = 2 * shared - usual * is_checked
        by_annotator = np.bincount(self.who, excess)[self.who]
        by_class = np.bincount(self.label, excess * self.is_meant)[self.label]
        return np.asarray(np.minimum(by_annotator, by_class) >= -usual * FEW_PICKS)

    def by_team(self, is_slip: Bools) -> Bools:
        """Teams that have no class in common pool their evidence, for members who did little."""
        gives = self.gives + scipy.sparse.csr_array(~is_slip)
        graph = scipy.sparse.bmat([[None, gives], [gives.T, None]])
        team = scipy.sparse.csgraph.connected_components(graph)[1]
        of_annotator, of_class = np.split(team, [self.data.n_annotators])
        is_large = np.bincount(of_class[self.label], minlength=len(team)) > FEW_PICKS
        is_apart = (of_annotator[:, None] != of_class) & is_large[of_class]
        who, label = np.nonzero(is_apart)
        block = pair_codes(of_annotator[who], of_class[label])
        is_apart[who, label] = np.bincount(block, self.evidence[who, label])[block] > DECISIVE
        return np.asarray(is_apart)

    def _by_class(self, values: Floats, row: Ints, size: int) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array((values, (row, self.label)), (size, self.data.n_classes))
