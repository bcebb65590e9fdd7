"""Methods for `answer="boxes"`. Pass a name or a configured object as `method=`."""

from annotrust.methods.boxes.method import Auto, BoxMethod, BoxVote
from annotrust.methods.registry import registered

METHODS = registered(Auto, BoxVote)

__all__ = ["Auto", "BoxMethod", "BoxVote"]
