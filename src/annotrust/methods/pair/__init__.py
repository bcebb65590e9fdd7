"""Methods for `answer="pair"`. Pass a name or a configured object as `method=`."""

from annotrust.methods.pair.method import Auto, BradleyTerry, PairMethod, WinRate
from annotrust.methods.registry import registered

METHODS = registered(Auto, BradleyTerry, WinRate)

__all__ = ["Auto", "BradleyTerry", "PairMethod", "WinRate"]
