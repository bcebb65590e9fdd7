"""The alternative annotator test (Calderon, Reichart and Dror 2025): may a model replace people?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from annotrust.analysis.outcome import Outcome
from annotrust.core.arrays import Floats, Ints, pair_codes, ranges
from annotrust.core.errors import UnavailableError, check_share, plural
from annotrust.core.responses import Responses

MIN_SHARED = 30
FALSE_DISCOVERIES = 0.05
ADVISED_PEOPLE = 3
BLOCK = 2**20
"""About how many pairs of answers are held at once."""


def alt_test(result: Outcome, *, epsilon: float = 0.1) -> pd.DataFrame:
    """Per model: whether it follows the other people about as well as each person does.

    Each person is left out in turn, and they and the model are scored against the remaining people.
    The model wins if a t-test shows that the person is ahead by less than `epsilon`, at a false
    discovery rate of 5%. `winning_rate` is the share of the `n_people` against whom it wins, and it
    has `passed` from a half. `advantage` is the chance that it does at least as well as a person on
    an item. The table of `annotators` must say which are models.

    Answers are compared by equality for classes and pairs, by squared distance for ratings, and by
    F1 for multi-select answers and spans.

    Parameters
    ----------
    epsilon
        The margin that a model is granted for being cheaper. The paper advises 0.1 beside crowd
        workers, 0.15 beside skilled annotators and 0.2 beside experts.

    Examples
    --------
    >>> who = pd.DataFrame({"annotator": result.annotators.index[:1], "type": "model"})
    >>> annotrust.alt_test(annotrust.aggregate("annotations.csv", annotators=who))
    """
    check_share("epsilon", epsilon)
    data = result.data
    models = np.flatnonzero(data.who.is_machine & (data.per_annotator > 0))
    if not len(models):
        raise UnavailableError(
            "No annotator is known to be a model. Say which are in a table with the columns "
            "annotator and type, as annotators= (--annotators) of aggregate or add."
        )
    sums = pd.concat(_duels(result)).groupby(["model", "person"]).sum()
    if (sums := sums[sums["n"] >= MIN_SHARED]).empty:
        raise UnavailableError(
            f"The test needs a person who shares {MIN_SHARED} {data.UNIT}s with a model and with "
            "another person. Add people's answers as annotations; rulings and gold do not count."
        )
    rows = {model: _tested(own, epsilon) for model, own in sums.groupby("model")}
    table = pd.DataFrame(rows.values(), rows).reindex(models).set_axis(data.annotators[models])
    table = table.assign(passed=table["winning_rate"] >= 0.5, n_people=table.pop("n_people"))
    table["n_people"] = table["n_people"].fillna(0).astype(int)
    few = f"The paper advises {ADVISED_PEOPLE} people, and some model was tested against"
    least = int(table["n_people"].min())
    table.attrs["warnings"] = [f"{few} {plural(least, 'annotator')}."] * (least < ADVISED_PEOPLE)
    table.attrs["epsilon"] = epsilon
    return table.sort_values("advantage", ascending=False, kind="stable")


def _tested(sums: pd.DataFrame, epsilon: float) -> dict[str, float]:
    """A row per person, with the units on which only they, or only the model, did better."""
    n, lead = sums["n"], (sums["person_ahead"] - sums["model_ahead"]) / sums["n"]
    variance = (sums["person_ahead"] + sums["model_ahead"] - n * lead**2) / (n - 1)
    p = scipy.special.stdtr(n - 1, (lead - epsilon) / np.sqrt(variance.clip(1e-300) / n))
    wins = scipy.stats.false_discovery_control(p, method="by") <= FALSE_DISCOVERIES
    advantage = 1 - (sums["person_ahead"] / n).mean()
    return {"winning_rate": wins.mean(), "advantage": advantage, "n_people": len(sums)}


def _duels(result: Outcome) -> Iterator[pd.DataFrame]:
    """Counts by model and person, for a block of units at a time."""
    data = result.data
    rows = _one_reading_each(data)
    is_machine = data.who.is_machine[data.annotator[rows]]
    n_people = np.bincount(data.unit[rows[~is_machine]], minlength=data.n_units)
    rows = rows[n_people[data.unit[rows]] > 1]
    work = np.bincount(data.unit[rows], minlength=data.n_units) * n_people
    block = (work.cumsum() // BLOCK)[data.unit[rows]]
    for own in np.split(rows, np.flatnonzero(np.diff(block)) + 1):
        is_person = ~data.who.is_machine[data.annotator[own]]
        people = np.flatnonzero(is_person)
        ends = (
            np.searchsorted(data.unit[own[people]], data.unit[own], s) for s in ("left", "right")
        )
        one, other = ranges(*ends)
        distance: Floats = data.distances(own, one, other := people[other])
        total, is_duel = np.bincount(one, distance, len(own)), ~is_person[one]
        ahead = np.sign((total[one] - distance - total[other]).round(9))[is_duel]
        names = {"model": data.annotator[own[one]], "person": data.annotator[own[other]]}
        duels = pd.DataFrame(names)[is_duel].assign(
            n=1, person_ahead=ahead > 0, model_ahead=ahead < 0
        )
        yield duels.groupby(list(names), as_index=False).sum()


def _one_reading_each(data: Responses) -> Ints:
    """The first row of one reading per unit and annotator, in the order of the units."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(data.opens_reading))
    return rows[np.unique(pair_codes(data.unit[rows], data.annotator[rows]), return_index=True)[1]]
