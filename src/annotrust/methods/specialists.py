"""Who looks for only some of the classes, where an answer may have any number of them.

A team for each class does, and so does a model that knows a few. Their silence says nothing of the
other classes. A pick is a tick or a mark, and picks of the same thing have the same `thing`.
"""

import numpy as np
import scipy

from annotrust.core.arrays import Bools, Floats, Ints, normalize, pair_codes, sum_by
from annotrust.core.errors import plural, preview
from annotrust.core.responses import Responses

SELDOM = 0.1
"""The share of a class's things that someone who does not look for it picks under another name."""
DECISIVE = np.log(1000)
"""A log Bayes factor that leaves no doubt."""


def ignored_classes(data: Responses, thing: Ints, is_true: Bools, is_false: Bools) -> Bools:
    """(annotator, class): who never gives it, though colleagues often do on the same items.

    The last two say which picks are known to be so. It is simply right to leave out a class whose
    picks are false, or come from colleagues whose other picks are seldom shared.
    """
    picks = _Picks(data, thing)
    is_unused = picks.gives.toarray() == 0
    if not is_unused.any():
        return np.asarray(is_unused)
    n_true, n_false, lead = (
        sum_by(picks.label, own, data.n_classes)
        for own in (is_true, is_false, picks.is_credible() - 0.5)
    )
    evidence = picks.evidence() * is_unused
    ignores = ((evidence > DECISIVE) & (lead > 0)) | _by_team(picks, evidence)
    return np.asarray(ignores & (SELDOM * (n_false - DECISIVE) < n_true))


def readings_of(data: Responses) -> Ints:
    return np.bincount(data.annotator[data.opens_reading], minlength=data.n_annotators)


def specialist_warnings(data: Responses, ignores: Bools) -> tuple[str, ...]:
    if not len(who := np.flatnonzero(ignores.any(axis=1))):
        return ()
    return (
        f"{plural(len(who), 'annotator')} did not look for every class, as "
        f"{data.annotators[who[0]]} did not for {preview(data.classes[ignores[who[0]]], 3)}. "
        "Their silence does not count against those who did.",
    )


class _Picks:
    def __init__(self, data: Responses, thing: Ints) -> None:
        (rows, self.label), opens = data.picks, data.opens_reading
        self.data, self.thing, self.size = data, thing, np.bincount(thing)[thing]
        self.who, self.item = data.annotator[rows], data.item[rows]
        self.gives = self._table(1, self.who, data.n_annotators).sign()
        cells = data.annotator[opens], data.item[opens]
        shape = data.n_annotators, data.n_items
        self.saw = scipy.sparse.csr_array((np.ones(opens.sum()), cells), shape).sign()

    def evidence(self) -> Floats:
        """(annotator, class): the log Bayes factor for not looking, from the things they pick."""
        who, label, n_things = self.who, self.label, self.thing.max(initial=0) + 1

        def met(weight: Floats | float) -> Floats:
            things = self._table(weight / self.size, self.item, self.data.n_items)
            return np.asarray((self.saw @ things).toarray())

        shape = self.data.n_annotators, n_things
        picked = scipy.sparse.csr_array((np.ones(len(who)), (who, self.thing)), shape).sign()
        found = (picked @ self._table(1 / self.size, self.thing, n_things)).toarray()
        # As often as those who picked them do, and in proportion to one's own diligence elsewhere.
        usual = met(found[who, label] / met(1)[who, label])
        diligence = (normalize(found) * found / usual.clip(1e-9)).sum(axis=1, keepdims=True)
        return np.asarray((1 - SELDOM) * usual * diligence + np.log(SELDOM) * found)  # Poisson.

    def is_credible(self) -> Bools:
        """Whether the picks of its annotator, and of its class, are shared half as often as usual.

        Only colleagues who give that class at all could have shared one.
        """
        n_others = (self.saw.T @ self.gives).tocsr()[self.item, self.label] - 1
        is_open, n_readings = n_others > 0, readings_of(self.data)
        shared = ((self.size - 1) / n_others.clip(1)).clip(max=1)
        if not self.data.SHOWS_ITEM:  # Ticks of a common class are often shared by chance.
            shared -= np.bincount(self.label)[self.label] / (n_readings @ self.gives)[self.label]
        shared *= is_open
        own, n = (sum_by(self.who, x, len(n_readings)) for x in (shared, is_open))
        usual = n_readings @ (own / n.clip(1)) / max(n_readings @ (n > 0), 1)
        by_annotator, by_class = (
            np.bincount(group, 2 * shared - usual * is_open)[group] + usual * DECISIVE
            for group in (self.who, self.label)
        )
        return np.asarray((by_annotator >= 0) & (by_class >= 0))

    def _table(self, values: Floats | float, row: Ints, size: int) -> scipy.sparse.csr_array:
        entries = np.ones(len(row)) * values, (row, self.label)
        return scipy.sparse.csr_array(entries, (size, self.data.n_classes))


def _by_team(picks: _Picks, evidence: Floats) -> Bools:
    """Teams that have no class in common pool their evidence, for members who did little."""
    graph = scipy.sparse.bmat([[None, picks.gives], [picks.gives.T, None]])
    team = scipy.sparse.csgraph.connected_components(graph)[1]
    of_annotator, of_class = np.split(team, [len(evidence)])
    is_large = np.bincount(of_class[picks.label], minlength=len(team)) > DECISIVE
    is_apart = (of_annotator[:, None] != of_class) & is_large[of_class]
    who, label = np.nonzero(is_apart)
    block = pair_codes(of_annotator[who], of_class[label])
    is_apart[who, label] = np.bincount(block, evidence[who, label])[block] > DECISIVE
    return np.asarray(is_apart)
