"""One class per item, which is the default kind of answer."""

from collections.abc import Mapping
from typing import Any

from annotrust.core.errors import plural
from annotrust.core.fit import Fit
from annotrust.kinds.choice.codec import ChoiceCodec
from annotrust.kinds.choice.exports import EXPORTS
from annotrust.kinds.choice.report.page import page
from annotrust.kinds.choice.result import ChoiceResult
from annotrust.kinds.choice.routing.plan import plan_labels
from annotrust.methods import REGISTRY
from annotrust.registry import Kind


def describe(summary: Mapping[str, Any]) -> dict[str, str]:
    changed = plural(summary["changed_from_majority"], "item")
    rulings = ", rulings included" if summary["n_rulings"] else ""
    line = f"{summary['method']} differs from majority vote on {changed}{rulings}"
    return {"Labels": line} if summary["n_annotations"] else {}


KIND = Kind(
    codec=ChoiceCodec(),
    methods=REGISTRY,
    fit=Fit,
    result=ChoiceResult,
    page=page,
    describe=describe,
    route=plan_labels,
    exports=EXPORTS,
    usual_methods=(
        *("majority", "auto", "dawid-skene", "ibcc", "mace", "glad", "bwa"),
        *("honest-worker", "biased-worker", "community"),
    ),
)
