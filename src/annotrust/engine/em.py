"""The one loop behind every iterative method."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from annotrust.core import progress

S = TypeVar("S")


@dataclass(frozen=True)
class EMRun(Generic[S]):
    state: S
    history: tuple[float, ...] = ()
    converged: bool = True


def run_em(
    step: Callable[[S], tuple[S, float]], state: S, *, max_iter: int, tol: float
) -> EMRun[S]:
    """Repeat `state, objective = step(state)` until the objective moves by less than `tol`.

    Give the objective per annotation, so that `tol` means the same on small and large data.
    With `tol=0` all `max_iter` rounds are run.
    """
    history: list[float] = []
    with progress.stage("Fitting", max_iter) as advance:
        for _ in range(max_iter):
            state, objective = step(state)
            history.append(float(objective))
            advance()
            if len(history) > 1 and abs(history[-1] - history[-2]) < tol:
                return EMRun(state, tuple(history), converged=True)
    return EMRun(state, tuple(history), converged=False)


def best_run(
    step: Callable[[S], tuple[S, float]], starts: Iterable[S], *, max_iter: int, tol: float
) -> EMRun[S]:
    """`run_em` from every start, keeping the run whose objective ends highest."""
    runs = (run_em(step, start, max_iter=max_iter, tol=tol) for start in starts)
    return max(runs, key=lambda run: run.history[-1:])
