"""Stretches of text, each with a class."""

from collections.abc import Callable

from annotrust.core.spans import SpanFit
from annotrust.io.write import spans as writers
from annotrust.io.write.atomic import Writer
from annotrust.kinds.spans.codec import SpanCodec
from annotrust.kinds.spans.page import page
from annotrust.kinds.spans.result import SpanResult
from annotrust.kinds.spans.review import review_page
from annotrust.methods.spans import METHODS
from annotrust.registry import Kind


def _export(write: Callable[..., dict[str, Writer]]) -> Callable[..., dict[str, Writer]]:
    return lambda result, method, **options: write(result.data, result.fit, method, **options)


KIND = Kind(
    codec=SpanCodec(),
    methods=METHODS,
    fit=SpanFit,
    result=SpanResult,
    page=page,
    describe=lambda summary: {"Spans": f"{summary['method']} found {summary['n_spans']:,}"},
    review_page=review_page,
    exports={
        "conll": _export(writers.conll),
        "spacy": _export(writers.spacy),
        "label-studio": _export(writers.label_studio),
    },
)
