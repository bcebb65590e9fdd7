"""The parts of crowd-kit that are not here. Importing one says so."""

import sys
from importlib.abc import MetaPathFinder
from typing import Any, NoReturn

from annotrust.compat.crowdkit.errors import NotCoveredError

# By module: what it is for, and the names that go with it.
_ABSENT = {
    "aggregation.texts.text_rasa": ("aggregators for embeddings", "TextRASA"),
    "aggregation.texts.text_hrrasa": ("aggregators for embeddings", "TextHRRASA"),
    "aggregation.embeddings": (
        "aggregators for embeddings",
        "BaseEmbeddingsAggregator ClosestToAverage HRRASA RASA",
    ),
    "aggregation.image_segmentation": (
        "aggregators for image segmentation",
        "BaseImageSegmentationAggregator SegmentationEM SegmentationMajorityVote SegmentationRASA",
    ),
    "learning.text_summarization": ("summariser of free text", "TextSummarization"),
    "datasets": ("data sets (its own are in annotrust.datasets)", ""),
}


def refuse(module: str, name: str) -> NoReturn:
    """A module's `__getattr__`, for a name that it lacks."""
    for kind, names in _ABSENT.values():
        if name in names.split():
            raise _error(kind, name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _error(kind: str, name: str) -> NotCoveredError:
    return NotCoveredError(
        f"annotrust does not have crowd-kit's {kind}, so there is no {name} here. "
        "Keep importing that from crowdkit; the two libraries can be used together."
    )


class _Finder(MetaPathFinder):
    """Asked last, about modules that were not found."""

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> None:
        for module, (kind, _names) in _ABSENT.items():
            if fullname == f"{__package__}.{module}":
                raise _error(kind, module)


sys.meta_path.append(_Finder())
