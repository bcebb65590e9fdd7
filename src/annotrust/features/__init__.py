"""Texts and numbers to vectors."""

from annotrust.features.space import Features, FeatureSpace
from annotrust.features.tokens import Tokens, tokenize

__all__ = ["FeatureSpace", "Features", "Tokens", "tokenize"]
