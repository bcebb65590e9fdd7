"""Methods for `answer="text"`. Pass a name or a configured object as `method=`."""

from annotrust.methods.registry import registered
from annotrust.methods.text.auto import Auto
from annotrust.methods.text.baselines import Majority, Medoid, Rover
from annotrust.methods.text.frame import TextMethod

METHODS = registered(Auto, Majority, Medoid, Rover)

__all__ = ["Auto", "Majority", "Medoid", "Rover", "TextMethod"]
