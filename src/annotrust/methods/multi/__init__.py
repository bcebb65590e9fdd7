"""Methods for any number of classes per item."""

from annotrust.methods.multi.method import Auto, Majority, MultiMethod
from annotrust.methods.registry import registered

METHODS = registered(Auto, Majority)

__all__ = ["Auto", "Majority", "MultiMethod"]
