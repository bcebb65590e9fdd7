"""Which of two items is the better."""

from annotrust.core.comparisons import PairFit
from annotrust.kinds.pair.codec import PairCodec
from annotrust.kinds.pair.editor import PairEditor
from annotrust.kinds.pair.page import page
from annotrust.kinds.pair.result import PairResult
from annotrust.kinds.pair.routing import plan_comparisons
from annotrust.methods.pair import METHODS
from annotrust.registry import Kind

KIND = Kind(
    codec=PairCodec(),
    methods=METHODS,
    fit=PairFit,
    result=PairResult,
    page=page,
    editor=PairEditor,
    route=plan_comparisons,
)
