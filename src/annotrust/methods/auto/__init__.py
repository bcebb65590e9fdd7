"""The default method. docs/kinds/choice.md has its equations."""

from annotrust.methods.auto.method import Auto

__all__ = ["Auto"]
