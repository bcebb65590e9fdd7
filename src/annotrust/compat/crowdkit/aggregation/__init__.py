"""`crowdkit.aggregation`, for classes, pairs and texts."""

from functools import partial

from annotrust.compat.crowdkit.absent import refuse
from annotrust.compat.crowdkit.aggregation import base
from annotrust.compat.crowdkit.aggregation.classification import (
    GLAD,
    KOS,
    MACE,
    MMSR,
    DawidSkene,
    GoldMajorityVote,
    MajorityVote,
    OneCoinDawidSkene,
    Wawa,
    ZeroBasedSkill,
)
from annotrust.compat.crowdkit.aggregation.multilabel import BinaryRelevance
from annotrust.compat.crowdkit.aggregation.pairwise import BradleyTerry, NoisyBradleyTerry
from annotrust.compat.crowdkit.aggregation.texts import ROVER

__all__ = [
    "GLAD",
    "KOS",
    "MACE",
    "MMSR",
    "ROVER",
    "BinaryRelevance",
    "BradleyTerry",
    "DawidSkene",
    "GoldMajorityVote",
    "MajorityVote",
    "NoisyBradleyTerry",
    "OneCoinDawidSkene",
    "Wawa",
    "ZeroBasedSkill",
    "base",
]
__getattr__ = partial(refuse, __name__)
