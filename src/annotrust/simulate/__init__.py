"""Simulated crowds, for which the truth and everyone's real accuracy are known.

Apart from copiers, simulated annotators err independently. Real people do not, so expect real data
to be harder.

>>> crowd = annotrust.simulate.crowd("text", "topic-experts", n_items=600, labels_per_item=3)
>>> result = annotrust.aggregate(crowd.annotations, items=crowd.items)
"""

from annotrust.simulate.annotators import Annotator, expert_panel
from annotrust.simulate.comparisons import pairs
from annotrust.simulate.crowds import Crowd, crowd
from annotrust.simulate.drawers import boxes
from annotrust.simulate.markers import spans
from annotrust.simulate.raters import ratings
from annotrust.simulate.taggers import selections
from annotrust.simulate.typists import texts

__all__ = [
    "Annotator",
    "Crowd",
    "boxes",
    "crowd",
    "expert_panel",
    "pairs",
    "ratings",
    "selections",
    "spans",
    "texts",
]
