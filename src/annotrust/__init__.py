"""True labels, honest probabilities and per-item reliability from noisy annotations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from annotrust.core.errors import (
    AnnotrustError,
    DownloadError,
    InputError,
    MissingExtraError,
    ModelFileError,
    OutputError,
    SettingError,
    UnsupportedDataError,
)
from annotrust.core.version import __version__

if TYPE_CHECKING:
    from annotrust.analysis.accepting import accept, settled
    from annotrust.analysis.alt_test import alt_test
    from annotrust.analysis.contrast import contrast
    from annotrust.analysis.denoising import denoise
    from annotrust.analysis.means import means
    from annotrust.analysis.shares import shares
    from annotrust.api.aggregation import aggregate
    from annotrust.api.agreeing import agreement
    from annotrust.api.comparing import compare, evaluate
    from annotrust.api.panel import panel
    from annotrust.api.project import Project
    from annotrust.api.questions import aggregate_questions
    from annotrust.api.reviewing import review
    from annotrust.api.routing import route
    from annotrust.core.annotations import Annotations
    from annotrust.kinds.boxes.result import BoxResult
    from annotrust.kinds.choice.confused_classes import confused_classes
    from annotrust.kinds.choice.result import ChoiceResult
    from annotrust.kinds.multi.result import MultiResult
    from annotrust.kinds.pair.result import PairResult
    from annotrust.kinds.rating.result import RatingResult
    from annotrust.kinds.spans.result import SpanResult
    from annotrust.kinds.text.result import TextResult
    from annotrust.pipeline.reading import read
    from annotrust.pipeline.results import Model, Result, load, load_result

# Imported on first use, so that `annotrust --help` does not wait for pandas and Numba.
_HOMES = {
    "kinds.choice.confused_classes": ("confused_classes",),
    "analysis.denoising": ("denoise",),
    "analysis.shares": ("shares",),
    "analysis.accepting": ("accept", "settled"),
    "analysis.alt_test": ("alt_test",),
    "analysis.contrast": ("contrast",),
    "analysis.means": ("means",),
    "api.panel": ("panel",),
    "api.aggregation": ("aggregate",),
    "api.agreeing": ("agreement",),
    "api.comparing": ("compare", "evaluate"),
    "pipeline.results": ("Model", "Result", "load", "load_result"),
    "api.project": ("Project",),
    "api.questions": ("aggregate_questions",),
    "pipeline.reading": ("read",),
    "api.reviewing": ("review",),
    "api.routing": ("route",),
    "core.annotations": ("Annotations",),
    "kinds.choice.result": ("ChoiceResult",),
    "kinds.multi.result": ("MultiResult",),
    "kinds.pair.result": ("PairResult",),
    "kinds.rating.result": ("RatingResult",),
    "kinds.spans.result": ("SpanResult",),
    "kinds.boxes.result": ("BoxResult",),
    "kinds.text.result": ("TextResult",),
}
_SUBMODULES = ("compat", "datasets", "methods", "report", "simulate")

__all__ = [
    "Annotations",
    "AnnotrustError",
    "BoxResult",
    "ChoiceResult",
    "DownloadError",
    "InputError",
    "MissingExtraError",
    "Model",
    "ModelFileError",
    "MultiResult",
    "OutputError",
    "PairResult",
    "Project",
    "RatingResult",
    "Result",
    "SettingError",
    "SpanResult",
    "TextResult",
    "UnsupportedDataError",
    "__version__",
    "accept",
    "aggregate",
    "aggregate_questions",
    "agreement",
    "alt_test",
    "compare",
    "confused_classes",
    "contrast",
    "denoise",
    "evaluate",
    "load",
    "load_result",
    "means",
    "panel",
    "read",
    "review",
    "route",
    "settled",
    "shares",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"annotrust.{home}"), name)
    if name in _SUBMODULES:
        return import_module(f"annotrust.{name}")
    raise AttributeError(f"module 'annotrust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES])
