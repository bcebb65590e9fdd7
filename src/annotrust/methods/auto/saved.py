"""What `auto` learned, to and from the named arrays of a saved model.

The keys, and the order of the numbers within an array, are the file format. Those that `_optional`
reads, and those of batches and of the stack, may be absent.
"""

import numpy as np

from annotrust.core.arrays import Array
from annotrust.core.fit import Parameters
from annotrust.methods.auto.annotators import AnnotatorModel
from annotrust.methods.auto.calibration import Calibration
from annotrust.methods.auto.content import ContentModel
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.counts import SoftCounts
from annotrust.methods.auto.crowd import Earlier
from annotrust.methods.auto.damping import Damping
from annotrust.methods.auto.dependence import Dependence
from annotrust.methods.auto.em import EMState
from annotrust.methods.auto.gold import Stack
from annotrust.methods.auto.pooling import Batches, CrowdPrior
from annotrust.methods.auto.scoring import Scorer

TIED_TO_FIT = ("expertise", "copy_group", "copy_likeness", "batch_classes")


def parameters(
    state: EMState, calibration: Calibration, content: ContentModel | None
) -> Parameters:
    scorer, errors, model = calibration.scorer, calibration.dependence, calibration.scorer.model
    shared: dict[str, Array] = {
        "classes": model.counts.classes,
        "hedge": np.array(model.one_coin_share),
        "dependence": np.array([errors.product, errors.squares, errors.ceiling]),
        "agreement": np.array([errors.agreement, errors.content, errors.answers, errors.items]),
        "calibration": np.array([scorer.damping.curvature, scorer.damping.scale]),
        "vote_share": np.array(scorer.damping.vote_share),
        "ease_variance": np.array(scorer.ease_variance),
        "pool.skill": model.prior.skill,
        "pool.class_odds": model.prior.class_odds,
        "pool.spread": model.prior.spread,
        "pool.row_weight": np.array([model.prior.row_weight]),
        "pool.log_prior": model.prior.log_prior,
    }
    per_annotator: dict[str, Array] = {
        "right": model.counts.right,
        "wrong": model.counts.wrong,
        "presumed_precision": state.assumptions.presumed_precision,
        "copy_group": scorer.copies.group,
        "copy_likeness": scorer.copies.likeness,
    }
    (per_annotator if model.own_tables else shared)["confusions"] = model.counts.confusions
    if np.isfinite(model.batches.weight):
        shared["batch_weight"] = np.array(model.batches.weight)
        per_annotator["batch_classes"] = model.batches.classes
    if (stack := scorer.stack) is not None:
        shared |= {"stack": np.array([stack.model, stack.vote]), "stack.classes": stack.classes}
        per_annotator["stack.annotators"] = stack.annotators
        per_annotator["accuracy_offset"] = scorer.accuracy_offset
    more = content.as_parameters() if content else Parameters()
    return Parameters(
        shared={**shared, **more.shared}, per_annotator={**per_annotator, **more.per_annotator}
    )


def earlier(saved: Parameters) -> Earlier:
    product, squares, ceiling = saved["dependence"]
    agreement, content, answers, items = _optional(saved, "agreement", np.zeros(4))
    dependence = Dependence(product, squares, ceiling, agreement, content, answers, items)
    is_rule = saved["presumed_precision"] > 0
    return Earlier(_counts(saved), dependence, _copies(saved), is_rule, _stack(saved))


def scorer(saved: Parameters) -> Scorer:
    prior = CrowdPrior(
        skill=saved["pool.skill"],
        class_odds=saved["pool.class_odds"],
        spread=saved["pool.spread"],
        row_weight=float(saved["pool.row_weight"][0]),
        log_prior=saved["pool.log_prior"],
    )
    batches = Batches.alike()
    if "batch_weight" in saved:
        batches = Batches(saved["batch_classes"], float(saved["batch_weight"]))
    own_tables, presumed = "confusions" in saved.per_annotator, saved["presumed_precision"]
    model = AnnotatorModel.of(_counts(saved), prior, batches, own_tables, presumed)
    curvature, scale = saved["calibration"].tolist()
    return Scorer(
        model=model._replace(one_coin_share=float(saved["hedge"])),
        copies=_copies(saved),
        damping=Damping(curvature, scale, float(_optional(saved, "vote_share", np.zeros(())))),
        ease_variance=float(_optional(saved, "ease_variance", np.zeros(()))),
        stack=_stack(saved),
        accuracy_offset=_optional(saved, "accuracy_offset", np.zeros(len(presumed))),
    )


def for_new_items(saved: Parameters) -> Parameters:
    """An annotator's next batch need not have the class mix of their last one."""
    shared = {key: array for key, array in saved.shared.items() if key != "batch_weight"}
    return Parameters(shared=shared, per_annotator=saved.per_annotator)


def _counts(saved: Parameters) -> SoftCounts:
    return SoftCounts(saved["confusions"], saved["right"], saved["wrong"], saved["classes"])


def _copies(saved: Parameters) -> Copies:
    return Copies(saved["copy_group"], saved["copy_likeness"])


def _stack(saved: Parameters) -> Stack | None:
    if "stack" not in saved:
        return None
    model, vote = saved["stack"].tolist()
    return Stack(model, vote, saved["stack.classes"], saved["stack.annotators"])


def _optional(saved: Parameters, key: str, neutral: Array) -> Array:
    return saved[key] if key in saved else neutral  # noqa: SIM401
