"""`Neural`: the neural model's place among the methods."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np

from annotrust.core.annotations import NO_GOLD, Annotations
from annotrust.core.arrays import Floats
from annotrust.core.errors import check_choice, require
from annotrust.core.fit import Fit, Parameters
from annotrust.methods.frames.base import Context, Needs
from annotrust.methods.neural.options import NeuralOptions
from annotrust.methods.neural.posterior import ItemEffects, Outputs, expected_accuracy, infer
from annotrust.methods.neural.start import describe, start_labels

if TYPE_CHECKING:
    from annotrust.methods.neural.batches import Feed
    from annotrust.methods.neural.ensemble import Ensemble
    from annotrust.methods.neural.inputs import Inputs


# The rows of the paper's Table 2, with the estimator's widths from the text below it.
_PAPER_MODELS: dict[str, dict[str, Any]] = {
    "numbers": {"width": 5, "estimator_width": 5, "pretrain_steps": 3000},
    "tfidf": {"width": 100, "estimator_width": 100},
    "mean": {"representation": "mean", "width": 50, "estimator_width": 25},
    "lstm": {"representation": "lstm", "width": 100, "estimator_width": 25},
    "pair-mean": {"representation": "mean", "width": 100, "estimator_width": 50},
    "pair-lstm": {"representation": "lstm", "width": 200, "estimator_width": 100},
}
_PAPER_TRAINING: dict[str, Any] = {
    "start": "dawid-skene",
    "folds": 1,
    "estimator_input": "hidden",
    "by_class": False,
    "dropout": 0.0,
    "learning_rate": 0.001,
    "batch_size": 256,
    "pretrain_steps": 500,
    "inner_steps": 50,
    "tol": 1e-4,
}
# How many pairs of an item and an annotator are judged at once.
_PAIRS_AT_ONCE = 2**17


@dataclass(frozen=True, kw_only=True)
class Neural(NeuralOptions):
    """Learn a classifier and each annotator's reliability per item, as two neural networks.

    For an item with content x, P(the class is k) = f(x)[k]. With probability u(x, j) annotator j
    knows the class, and otherwise picks any class alike.

    The defaults guard against networks that learn their own targets by heart. `Neural.paper` gives
    the model and settings as published. `mode="variational"` puts priors on the weights and lets
    annotators err together, which gives more honest probabilities.

    Numbers, embeddings and your own probabilities are always used. Texts are read by their
    `representation` or by an `encoder`. `mean` and `lstm` read up to 256 tokens, with
    `word_vectors` from a word2vec, GloVe or fastText file, from a transformer's input layer, or
    else learned. A saved model holds only the name of its encoder or vectors.

    `module` maps a `(batch, n_features)` tensor to a `(batch, width)` one, in place of the
    classifier's hidden layers. Copies of it are trained. A model file holds its weights and not its
    code, so give it to a loaded model again with `dataclasses.replace(model,
    method=replace(model.method, module=module))`.

    `mode` is `joint` or `alternating` cross entropy, `em` or `variational`. With `variational`,
    each item also has an ease and a class that lures guessers, whose sizes are in
    `result.fit.details`. Its `evidence` leaves those out, so do not compare it with another
    method's. Predictions run on the CPU, and a seed repeats a fit exactly only on the same CPU
    set-up.

    >>> result = aggregate(frame, method=Neural(folds=2, max_iter=2), items="items.csv")
    >>> reliability = result.annotations["reliability"]
    """

    name = "neural"
    citation = (
        "Li et al. (2019), Modelling Instance-Level Annotator Reliability for Natural Language "
        "Labelling Tasks"
    )
    needs = Needs(content=True)

    @classmethod
    def paper(cls, model: str, **options: Any) -> Neural:
        """The paper's settings for a `model` of its Table 2, but for any `options`.

        The models are `numbers`, `tfidf`, `mean`, `lstm`, `pair-mean` and `pair-lstm`.
        """
        check_choice("model", model, _PAPER_MODELS)
        rounds = {"max_iter": 500 if options.get("mode") == "em" else 20}
        return cls(**{**_PAPER_TRAINING, **rounds, **_PAPER_MODELS[model], **options})

    def fit(self, data: Annotations, context: Context) -> Fit:
        require("torch", extra="neural", purpose="The neural method")
        from annotrust.features.encoders import check_device
        from annotrust.methods.neural import training, variational
        from annotrust.methods.neural.inputs import ContentReader

        check_device(self.device)
        labels = start_labels(self.start, data, context)
        reader = ContentReader(self)
        feed = self._feed(data, reader.read(data.content, self.device), self.device)
        train = variational.train if self.mode == "variational" else training.train
        run = train(self, feed, labels, context.rng())
        priors, _, parameters, evidence = run.state
        parameters = replace(parameters, shared={**parameters.shared, **reader.arrays})
        effects = ItemEffects.of(parameters)
        details = {"classifier_trust": float(parameters["trust"])}
        if any(effects):
            details |= {"ease_std": effects.ease_std, "lure_share": effects.lure_share}
        return replace(
            _conclude(data, priors, parameters),
            held_out=_without_gold(data, priors, effects) if parameters["n_networks"] > 1 else None,
            history=run.history,
            converged=run.converged,
            evidence=evidence,
            details=details,
            warnings=feed.inputs.warnings,
        )

    def predict(self, data: Annotations, parameters: Parameters) -> Fit:
        ensemble, feed = self._restore(data, parameters)
        fit = _conclude(data, ensemble.priors(feed), parameters)
        return replace(fit, warnings=feed.inputs.warnings)

    def expected_accuracy(self, data: Annotations, parameters: Parameters) -> Floats:
        ensemble, feed = self._restore(data, parameters)
        accuracy = np.empty((data.n_items, data.n_annotators))
        n_blocks = min(-(-accuracy.size // _PAIRS_AT_ONCE), data.n_items)
        for items in np.array_split(np.arange(data.n_items), n_blocks):
            item, annotator = np.indices((len(items), data.n_annotators)).reshape(2, -1)
            pairs = replace(
                data, item=item, annotator=annotator, label=0 * item, items=data.items[items]
            )
            priors = ensemble.priors(replace(feed, data=pairs, inputs=feed.inputs.take(items)))
            accuracy[items] = expected_accuracy(pairs, priors).reshape(len(items), -1)
        return accuracy

    def settings(self) -> dict[str, Any]:
        """A module is recorded by the name of its class alone."""
        settings = {**super().settings(), "start": describe(self.start)}
        if not isinstance(self.module, str | None):
            settings["module"] = type(self.module).__name__
        return {k: fspath(v) if isinstance(v, PathLike) else v for k, v in settings.items()}

    def _feed(self, data: Annotations, inputs: Inputs, device: str) -> Feed:
        from annotrust.methods.neural.batches import Feed

        return Feed(data, inputs, device, dense=self.module is not None)

    def _restore(self, data: Annotations, parameters: Parameters) -> tuple[Ensemble, Feed]:
        """Restore the networks on the CPU, so that a model from a GPU can be used anywhere."""
        require("torch", extra="neural", purpose="The neural method")
        from annotrust.methods.neural.ensemble import Ensemble
        from annotrust.methods.neural.inputs import ContentReader

        feed = self._feed(data, ContentReader(self, parameters.shared).read(data.content), "cpu")
        return Ensemble(self, feed, parameters), feed


def _conclude(data: Annotations, priors: Outputs, parameters: Parameters) -> Fit:
    posterior = infer(data, priors, ItemEffects.of(parameters))
    return Fit(
        posterior=posterior.classes,
        parameters=parameters,
        expected_accuracy=expected_accuracy(data, priors),
        reliability=posterior.reliability,
    )


def _without_gold(data: Annotations, priors: Outputs, effects: ItemEffects) -> Floats:
    blind = replace(data, gold=np.full_like(data.gold, NO_GOLD))
    return infer(blind, priors, effects).classes[data.has_gold]
