"""Stretches of text, each with a class."""

from annotrust.core.spans import SpanFit
from annotrust.kinds.spans.codec import SpanCodec
from annotrust.kinds.spans.editor import SpanEditor
from annotrust.kinds.spans.exports import EXPORTS
from annotrust.kinds.spans.page import page
from annotrust.kinds.spans.result import SpanResult
from annotrust.methods.spans import METHODS
from annotrust.registry import Kind

KIND = Kind(
    codec=SpanCodec(),
    methods=METHODS,
    fit=SpanFit,
    result=SpanResult,
    page=page,
    describe=lambda summary: {"Spans": f"{summary['method']} found {summary['n_spans']:,}"},
    editor=SpanEditor,
    exports=EXPORTS,
)
