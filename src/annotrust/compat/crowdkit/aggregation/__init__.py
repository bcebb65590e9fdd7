"""`crowdkit.aggregation`, for classification."""

from annotrust.compat.crowdkit.aggregation.confusions import DawidSkene, OneCoinDawidSkene
from annotrust.compat.crowdkit.aggregation.models import GLAD, KOS, MACE
from annotrust.compat.crowdkit.aggregation.multilabel import BinaryRelevance
from annotrust.compat.crowdkit.aggregation.votes import (
    MMSR,
    GoldMajorityVote,
    MajorityVote,
    Wawa,
    ZeroBasedSkill,
)

__all__ = [
    "GLAD",
    "KOS",
    "MACE",
    "MMSR",
    "BinaryRelevance",
    "DawidSkene",
    "GoldMajorityVote",
    "MajorityVote",
    "OneCoinDawidSkene",
    "Wawa",
    "ZeroBasedSkill",
]
