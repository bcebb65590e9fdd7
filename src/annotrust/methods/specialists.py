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
DECISIVE = np.log(1000)
"""A log Bayes factor that leaves no doubt."""
FEW_PICKS = 7
"""So many picks or fewer may be chance."""


def ignored_classes(data: Responses, target: Ints, is_true: Bools, is_false: Bools) -> Bools:
    """(annotator, class): who does not give it, though colleagues often do on the same items.

    Gold shows some picks to be true or false. It is simply right to leave out a class whose picks
    are false, so they must be credible, or else come from a team with classes of its own.
    """
    is_unused = ~_is_used(data)
    if not (len(target) and is_unused.any()):
        return np.zeros_like(is_unused)
    picks = _Picks(data, target, is_unused)
    n_true, n_false, n_credible, n_picks = (
        sum_by(picks.label, counted, data.n_classes)
        for counted in (is_true, is_false, picks.is_credible(is_true), np.ones(len(target)))
    )
    ignores = ((picks.evidence > DECISIVE) & (2 * n_credible > n_picks)) | picks.by_team()
    return np.asarray(ignores & (SELDOM * (n_false - FEW_PICKS) < n_true))


def still_ignored(data: Responses, parameters: Parameters) -> Bools:
    """What a saved model has for ignored, less the classes that these answers do give."""
    return np.asarray(parameters.per_annotator.get("ignores", False) & ~_is_used(data))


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
            f"{data.annotators[who[0]]} did not for {preview(data.classes[ignores[who[0]]], 3)}. "
            "Their silence does not count against those who did."
        )
    is_lone = (counts > FEW_PICKS) & ((counts > 0).sum(axis=0) == 1) & ~ignores.any(axis=0)
    if len(who := np.flatnonzero(is_lone.any(axis=1))):
        warnings.append(
            f"Only {data.annotators[who[0]]} gives {preview(data.classes[is_lone[who[0]]], 3)}, "
            "and the others' silence counts against that. If they were not asked about it, give "
            "gold that has it, or aggregate it by itself."
        )
    return tuple(warnings)


def _counts(data: Responses, is_counted: Bools | None = None) -> Floats:
    """(annotator, class): the picks in these rows, or in all."""
    rows, label = data.picks
    cell = data.annotator[rows] * np.int64(data.n_classes) + label
    weight = np.ones(len(rows)) if is_counted is None else is_counted[rows]
    shape = data.n_annotators, data.n_classes
    return sum_by(cell, weight, shape[0] * shape[1]).reshape(shape)


def _is_used(data: Responses) -> Bools:
    """(annotator, class). One pick, and one more in each hundred items, may be a slip."""
    return np.asarray(_counts(data) > 1 + SELDOM**2 * data.n_readings[:, None])


class _Picks:
    def __init__(self, data: Responses, target: Ints, is_unused: Bools) -> None:
        rows, self.label = data.picks
        self.data, self.target, self.is_unused = data, target, is_unused
        self.who, self.item = data.annotator[rows], data.item[rows]
        self.n_backers = np.bincount(target)[target]
        self.saw = data.seen_by(1).sign()

    @cached_property
    def evidence(self) -> Floats:
        """(annotator, class): the log Bayes factor for not looking. It is 0 for one that they use.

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
        return np.asarray(((1 - SELDOM) * due + np.log(SELDOM) * found) * self.is_unused)

    @cached_property
    def gives(self) -> scipy.sparse.csr_array:
        """(annotator, class), without the slips of those who plainly do not look."""
        is_meant = self.evidence[self.who, self.label] <= DECISIVE
        return self._by_class(is_meant * 1.0, self.who, self.data.n_annotators) > 0

    def is_credible(self, is_true: Bools) -> Bools:
        """Whether the picks of its annotator, and of its class, are shared half as often as usual.

        A class that neither colleagues nor gold confirm may be one person's habit, unless such
        classes are most of their work.
        """
        data, n_readings = self.data, self.data.n_readings
        n_others = (self.saw @ self.gives).tocsr()[self.item, self.label] - 1
        is_checked, shared = n_others > 0, ((self.n_backers - 1) / n_others.clip(1)).clip(max=1)
        if not data.SHOWS_ITEM:  # Ticks of a common class are often shared by chance.
            n_chances = (n_readings @ self.gives).clip(1)
            shared -= np.bincount(self.label)[self.label] / n_chances[self.label]
        shared *= is_checked
        total, n = (sum_by(self.who, x, data.n_annotators) for x in (shared, is_checked))
        usual = n_readings @ (total / n.clip(1)) / max(n_readings @ (n > 0), 1)

        def by(group: Ints, values: Floats | Bools) -> Floats:
            return sum_by(group, values, group.max() + 1)[group]

        excess = 2 * shared - usual * is_checked
        is_sound = np.minimum(by(self.who, excess), by(self.label, excess)) >= -usual * FEW_PICKS
        is_confirmed = by(self.label, (self.n_backers > 1) | is_true) > FEW_PICKS
        return np.asarray(is_sound & (is_confirmed | (by(self.who, 0.5 - is_confirmed) > 0)))

    def by_team(self) -> Bools:
        """Teams that have no class in common pool their evidence, for members who did little."""
        graph = scipy.sparse.bmat([[None, self.gives], [self.gives.T, None]])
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
