"""A result for people to read: the HTML report, and its plots as Matplotlib figures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from annotrust.report.page import notebook_html, render

if TYPE_CHECKING:
    from annotrust.report.figures import (
        plot_agreement,
        plot_annotators,
        plot_calibration,
        plot_confidence,
        plot_confusion,
        plot_review,
        plot_topics,
    )

__all__ = [
    "notebook_html",
    "plot_agreement",
    "plot_annotators",
    "plot_calibration",
    "plot_confidence",
    "plot_confusion",
    "plot_review",
    "plot_topics",
    "render",
]


def __getattr__(name: str) -> Any:
    # The page does without Matplotlib, which is slow to import.
    if name in __all__:
        return getattr(import_module("annotrust.report.figures"), name)
    raise AttributeError(f"module 'annotrust.report' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
