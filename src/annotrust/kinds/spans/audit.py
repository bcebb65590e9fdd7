"""The audit of those who mark spans."""

from annotrust.core.spans import Spans
from annotrust.kinds.regions.audit import RegionAuditor, flags_for


class SpanAuditor(RegionAuditor):
    own_flags = flags_for(Spans.NOUN)
