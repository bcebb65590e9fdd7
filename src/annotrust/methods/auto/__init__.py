"""The default method. docs/model.md has its equations."""

from annotrust.methods.auto.method import Auto

__all__ = ["Auto"]
