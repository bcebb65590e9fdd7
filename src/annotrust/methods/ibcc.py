"""Independent Bayesian classifier combination: Dawid and Skene's model with Dirichlet priors."""

from dataclasses import dataclass, replace

from annotrust.core.arrays import Floats, normalize
from annotrust.core.fit import Parameters
from annotrust.engine.shards import Shards
from annotrust.methods import dirichlet
from annotrust.methods.base import Context
from annotrust.methods.confusion import ConfusionMethod, Counts, Tables
from annotrust.methods.sharded import Learned


@dataclass(frozen=True, kw_only=True)
class IBCC(ConfusionMethod):
    """Keep a Dirichlet posterior over every row of every annotator's confusion matrix.

    Each row starts with `diagonal` right answers and `off_diagonal` of each mistake.
    """

    name = "ibcc"
    citation = "Kim and Ghahramani (2012), Bayesian Classifier Combination"

    diagonal: float = 4.0
    off_diagonal: float = 1.0
    max_iter: int = 500
    tol: float = 1e-7

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_positive("diagonal", "off_diagonal", "max_iter")

    def prior(self, n_classes: int) -> Floats:
        return dirichlet.confusion_prior(n_classes, self.diagonal, self.off_diagonal)

    def tables(self, counts: Counts) -> Tables:
        prior = self.prior(len(counts.classes))
        log_table, rows = dirichlet.update(prior, counts.confusions, axis=1)
        log_prior, classes = dirichlet.update(1.0, counts.classes)
        return Tables(log_prior[None], log_table, rows + classes)

    def learn(self, shards: Shards, context: Context) -> Learned:
        learned = super().learn(shards, context)
        if context.prior:  # The bound would mix this batch with the earlier ones.
            return learned
        return replace(learned, evidence=learned.history[-1] * shards.shape.n_annotations)

    def confusions(self, parameters: Parameters) -> Floats:
        counts = Counts.of(parameters)
        return normalize(counts.confusions.transpose(0, 2, 1) + self.prior(len(counts.classes)))
