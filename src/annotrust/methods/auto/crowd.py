"""Learning about the annotators, from sums over shards alone."""

from collections.abc import Collection

import numpy as np

from annotrust.core.arrays import Bools, Floats, Ints, normalize
from annotrust.engine.em import run_em
from annotrust.engine.shards import Shards, Sums, add
from annotrust.methods.auto import confidence, rules, steps
from annotrust.methods.auto.confidence import Calibration, Dependence
from annotrust.methods.auto.copies import Copies, find_copies
from annotrust.methods.auto.kernels import Panel
from annotrust.methods.auto.tallies import MAX_OWN_CELLS, Pool, Tallies

MIN_GOLD = 10
WEIGHTS_WITHOUT_GOLD = (0.3, 0.1, 0.02)
MIN_GAIN = 2.0
"""In log loss on the gold items, before the others are made to count for less."""


def make_panel(tallies: Tallies, pool: Pool, is_rule: Bools, hedge: float) -> Panel:
    right = tallies.right.sum(axis=1)
    total = right + tallies.wrong.sum(axis=1)
    own_tables = len(tallies.confusions) == len(total)
    seen = tallies.confusions.sum(axis=1)
    precision = rules.precision(is_rule, right, total)
    return Panel(tallies, pool, right, total, seen, own_tables, precision, float(hedge))


class Crowd:
    """The annotators' records, kept in step with the posterior that lives in the shards."""

    def __init__(
        self, shards: Shards, earlier: Tallies | None, without: Collection[str], tol: float
    ) -> None:
        self.shards, self.earlier, self.without, self.tol = shards, earlier, without, tol
        _, n_annotators, n_classes, _ = shards.shape
        self.own_tables = n_annotators * n_classes**2 <= MAX_OWN_CELLS and (
            earlier is None or len(earlier.confusions) == n_annotators
        )
        self.given, self.n_annotated, self.n_gold = shards.sweep(steps.count_labels)
        self.is_rule = np.zeros(n_annotators, dtype=bool)
        if "rules" not in without:
            self.is_rule = rules.rule_by_numbers(self.given, self.n_annotated)
        self.copies = Copies.none(n_annotators)
        if "copies" not in without:
            self.copies = find_copies(shards, self.given)
        self.dependence = Dependence(0.0, 0.0)
        self.history: tuple[float, ...] = ()
        self.converged = True

        # Someone whose answer never varies starts with next to no say, or a few such could win.
        variety = 1 - (normalize(self.given + 0.5 / n_classes) ** 2).sum(axis=1)
        shards.sweep(steps.start, np.where(self.is_rule, 0.5, variety + 1e-6), self.copies)
        self.recount()

    def recount(self, without_gold: float = 1.0) -> None:
        self._adopt(self.shards.sweep(steps.recount, self.own_tables, without_gold))

    def settle(self, max_iter: int) -> None:
        """Run EM until the likelihood of each item, judged by the others, stops changing."""

        def step(state: None) -> tuple[None, float]:
            log_likelihood, *tallies = self.shards.sweep(steps.update, self.panel, True)
            self._adopt(tuple(tallies))
            return state, log_likelihood / max(self.shards.shape.n_annotations, 1)

        run = run_em(step, None, max_iter=max_iter, tol=self.tol)
        self.history, self.converged = self.history + run.history, run.converged

    def review(self) -> bool:
        """Measure the dependence of errors and look for rules. True if either was found."""
        known_rules = self.is_rule.sum()
        if "rules" not in self.without:
            self.is_rule |= rules.rule_by_record(self.given, self.n_annotated, self.panel.tallies)
        if "dependence" not in self.without:
            product, squares, ceiling = self.shards.sweep(
                steps.residuals, self.panel, self._informedness()
            )
            self.dependence = Dependence(*np.array([product, np.sqrt(squares)]) / (ceiling + 1e-9))
        self.panel = make_panel(self.panel.tallies, self.panel.pool, self.is_rule, self._hedge)
        return bool(self._hedge > 0 or self.is_rule.sum() > known_rules)

    def weigh_gold(self, max_iter: int) -> None:
        """Let items without gold count for less, as long as that predicts the gold items better.

        When annotators are wrong together, their agreement would otherwise drown out the gold.
        """
        if self.n_gold < MIN_GOLD:
            return
        best, best_loss = 1.0, self._gold_loss() - MIN_GAIN
        for weight in WEIGHTS_WITHOUT_GOLD:
            self.recount(weight)
            self.settle(max_iter)
            if (loss := self._gold_loss()) < best_loss:
                best, best_loss = weight, loss
        if best != weight:
            self.recount(best)
            self.settle(max_iter)

    def judge_gold(self) -> tuple[Floats, Ints]:
        """The log joint of each gold item, from records that leave it out, and its gold."""
        log_joint, gold = map(np.concatenate, self.shards.sweep(steps.judge_gold, self.panel))
        return log_joint, gold

    @property
    def calibration(self) -> Calibration:
        """What the dependence of errors calls for, before any gold is consulted."""
        return Calibration(confidence.MAX_DAMPING * self.dependence.strength)

    @property
    def _hedge(self) -> float:
        return confidence.MAX_HEDGE * self.dependence.strength

    def _gold_loss(self) -> float:
        judged = self.judge_gold()
        return self.calibration.tuned(*judged).loss(*judged)

    def _informedness(self) -> Floats:
        """Per annotator, from 0 at chance to 1 for perfect. A guess cannot show any dependence."""
        panel, k = self.panel, self.shards.shape.n_classes
        accuracy = (panel.right + 1) / (panel.total + k)
        if panel.own_tables:
            accuracy = ((panel.tallies.right + 1) / (panel.seen + k)).mean(axis=1)
        return np.asarray(np.maximum(k * accuracy - 1, 0) / max(k - 1, 1) * ~self.is_rule)

    def _adopt(self, sums: Sums) -> None:
        if (earlier := self.earlier) is not None:
            if not self.own_tables:
                earlier = earlier._replace(confusions=earlier.confusions.sum(axis=0)[None])
            sums = add(sums, earlier)
        tallies = Tallies(*sums)
        pool = Pool.none(tallies) if "pooling" in self.without else Pool.of(tallies)
        self.panel = make_panel(tallies, pool, self.is_rule, self._hedge)
