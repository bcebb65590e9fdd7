"""The maths of spans, which match if they have the same ends and class."""

from annotrust.core.spans import SpanFit, Spans
from annotrust.kinds.regions.measure import RegionMeasure, f1_of
from annotrust.kinds.spans.agreement import agreeing


class SpanMeasure(RegionMeasure[Spans, SpanFit]):
    figure = f1_of(Spans.NOUN, "n_spans")
    agreeing = staticmethod(agreeing)
