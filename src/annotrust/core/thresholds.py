"""`Thresholds`: how good the user needs the final answers and the annotators to be."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """The user's targets. They change no estimate, and a result is judged by its intervals."""

    target: float | None = None
    """The least accuracy or F1 that will do, or the largest error."""
    min_accuracy: float | None = None
    """The least that will do of the figure by which the kind judges annotators."""
