"""What `auto` learned, to and from the named arrays of a saved model.

The keys, and the order of the numbers within an array, are the file format. Those of batches and
of the stack may be absent.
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
from annotrust.methods.auto.dependence import Dependence
from annotrust.methods.auto.em import EMState
from annotrust.methods.auto.pooling import Batches, CrowdPrior
from annotrust.methods.auto.scoring import Scorer
from annotrust.methods.frames.coin import Tosses
from annotrust.stats.stacking import Stack

TIED_TO_FIT = ("expertise", "copy_group", "copy_likeness", "batch_classes")


def parameters(
    state: EMState, calibration: Calibration, content: ContentModel | None
) -> Parameters:
    scorer, model = calibration.scorer, calibration.scorer.model
    shared: dict[str, Array] = {
        "classes": model.counts.classes,
        "dependence": np.array(scorer.dependence),
        "pool.skill": model.prior.skill,
        "pool.spread": model.prior.spread,
        "pool.row_weight": np.array([model.prior.row_weight]),
        "pool.log_prior": model.prior.log_prior,
    }
    per_annotator: dict[str, Array] = {
        "right": model.counts.right,
        "wrong": model.counts.wrong,
        "knew": scorer.guessing.heads,
        "guessed": scorer.guessing.tails,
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
    own, is_rule = scorer(saved, is_pooled=True), saved["presumed_precision"] > 0
    return Earlier(own.model.counts, own.guessing, own.dependence, own.copies, is_rule, own.stack)


def scorer(saved: Parameters, is_pooled: bool) -> Scorer:
    prior = CrowdPrior(
        skill=saved["pool.skill"],
        spread=saved["pool.spread"],
        row_weight=float(saved["pool.row_weight"][0]),
        log_prior=saved["pool.log_prior"],
    )
    batches = Batches.alike()
    if "batch_weight" in saved:
        batches = Batches(saved["batch_classes"], float(saved["batch_weight"]))
    own_tables, presumed = "confusions" in saved.per_annotator, saved["presumed_precision"]
    counts = SoftCounts(saved["confusions"], saved["right"], saved["wrong"], saved["classes"])
    stack, offset = None, np.zeros(len(presumed))
    if "stack" in saved:
        model, vote = saved["stack"].tolist()
        stack = Stack(model, vote, saved["stack.classes"], saved["stack.annotators"])
        offset = saved.per_annotator.get("accuracy_offset", offset)
    return Scorer(
        model=AnnotatorModel.of(counts, prior, batches, own_tables, presumed),
        copies=Copies(saved["copy_group"], saved["copy_likeness"]),
        guessing=Tosses(saved["knew"], saved["guessed"], 0 * counts.classes),
        dependence=Dependence(*saved["dependence"]),
        is_pooled=is_pooled,
        stack=stack,
        accuracy_offset=offset,
    )


def for_new_items(saved: Parameters) -> Parameters:
    """An annotator's next batch need not have the class mix of their last one."""
    shared = {key: array for key, array in saved.shared.items() if key != "batch_weight"}
    return Parameters(shared=shared, per_annotator=saved.per_annotator)
