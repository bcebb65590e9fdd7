"""Methods for `answer="rating"`. Pass a name or a configured object as `method=`."""

from annotrust.methods.rating.frame import RatingMethod
from annotrust.methods.rating.method import Auto, Mean, Median
from annotrust.methods.registry import registered

METHODS = registered(Auto, Mean, Median)

__all__ = ["Auto", "Mean", "Median", "RatingMethod"]
