"""Methods for `answer="spans"`. Pass a name or a configured object as `method=`."""

from annotrust.methods.registry import registered
from annotrust.methods.spans.auto import Auto
from annotrust.methods.spans.baselines import SpanVote, TokenDawidSkene, TokenVote
from annotrust.methods.spans.frame import SpanMethod

METHODS = registered(Auto, SpanVote, TokenVote, TokenDawidSkene)

__all__ = ["Auto", "SpanMethod", "SpanVote", "TokenDawidSkene", "TokenVote"]
