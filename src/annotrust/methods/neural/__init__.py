"""The neural model of Li et al. (2019). PyTorch is imported only to fit or predict."""

from annotrust.methods.neural.method import Neural

__all__ = ["Neural"]
