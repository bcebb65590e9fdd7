"""A result for people to read: the HTML report, and its plots as Matplotlib figures."""

from annotrust.report.page import render

__all__ = ["render"]
