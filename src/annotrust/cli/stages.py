"""The stages of work that are running, and how long each may still take."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from time import monotonic

from annotrust.core.progress import MAY_STOP_EARLY

MIN_STEPS = 2
"""A single step says too little about the pace."""


@dataclass(eq=False)
class Stage:
    """One running stage. Its times are readings of `monotonic`."""

    name: str
    total: int | None
    started: float
    stepped: float
    """When its latest step ended."""
    done: int = 0
    logged: float = 0.0
    """How long it had run when it was last written to a log."""

    @property
    def elapsed(self) -> float:
        return monotonic() - self.started

    @property
    def is_measurable(self) -> bool:
        """Whether the steps done are a known share of the work."""
        return self.total is not None and self.name not in MAY_STOP_EARLY

    def status(self) -> str:
        """How far it has come and the time left, as far as either is known."""
        if self.total is None:
            return ""
        if self.is_measurable:
            reached, qualifier = f"{100 * self.done // self.total}% done", "about"
        else:
            reached, qualifier = f"{self.done}/{self.total} rounds", "at most"
        left = self._seconds_left(self.total)
        return f"{reached}, {qualifier} {clock_time(ceil(left))} left" if left else reached

    def _seconds_left(self, total: int) -> float | None:
        if self.done < MIN_STEPS:
            return None
        elapsed, pace = self.elapsed, (self.stepped - self.started) / self.done
        if elapsed <= pace * (self.done + 1):
            return pace * total - elapsed
        # The current step is overdue. It slows the pace, and nothing says when it will end.
        return elapsed / (self.done + 1) * max(total - self.done - 1, 0)


class Stages:
    """Follows the library's progress. A stage may run within another of the same name."""

    def __init__(self) -> None:
        self._running: list[Stage] = []

    @property
    def running(self) -> list[Stage]:
        """The outermost first. It is a copy, so another thread may read it."""
        return self._running.copy()

    def listen(self, name: str, done: int, total: int | None) -> None:
        now = monotonic()
        stage = next((stage for stage in reversed(self.running) if stage.name == name), None)
        if done == 0 and total != 0:
            self._running.append(Stage(name, total, started=now, stepped=now))
        elif stage is not None and done == total:
            self._running.remove(stage)
        elif stage is not None:
            stage.stepped, stage.done = now, done


def clock_time(seconds: float) -> str:
    """A duration such as `0:01:30`."""
    return str(timedelta(seconds=int(seconds)))
