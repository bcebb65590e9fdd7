"""A result for people to read: the HTML report, and its plots as Matplotlib figures.

A plot that lacks its input, such as texts or gold, raises `UnsupportedDataError`. The figures
follow your `rcParams` and are not registered with pyplot. For names in Chinese, Japanese or Korean,
set `rcParams["font.family"]` to a font that has them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotrust.kinds.choice.report.figures import (
        plot_agreement,
        plot_annotators,
        plot_calibration,
        plot_confidence,
        plot_confusion,
        plot_review,
        plot_topics,
    )
    from annotrust.pipeline.writing import notebook_html, render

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
    # These take any kind's result, so they live above this package. Matplotlib is slow to import.
    if name in __all__:
        home = "kinds.choice.report.figures" if name.startswith("plot") else "pipeline.writing"
        return getattr(import_module(f"annotrust.{home}"), name)
    raise AttributeError(f"module 'annotrust.report' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
