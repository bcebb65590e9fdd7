"""The default method. docs/model.md describes its steps, and each has a module here."""

from annotrust.methods.auto.method import Auto

__all__ = ["Auto"]
