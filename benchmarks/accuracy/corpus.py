"""The sets of classes on which defaults are chosen and scored, each with its teams."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.sets import DataSet, from_tables

FAMILIES = {
    "crowds": ("labels/*",),
    "experts": ("experts/*",),
    "judges": ("judges/*", "special/llmbar-judges"),
}
TEAM_SIZES, MIN_TEAM_ITEMS = (3, 5), 100
MAX_PANEL, DRAWS = 20, 4


@dataclass(frozen=True)
class Study:
    """A set's answers without their content, and those of some small teams within it."""

    family: str
    whole: DataSet
    teams: list[DataSet]

    @property
    def weighted(self) -> list[tuple[DataSet, float]]:
        """The whole set counts as much as all its teams."""
        teams = [(team, 0.5 / len(self.teams)) for team in self.teams]
        return [(self.whole, 0.5 if teams else 1.0), *teams]


def studies(root: Path) -> list[Study]:
    return [
        _study(family, folder)
        for family, patterns in FAMILIES.items()
        for pattern in patterns
        for folder in sorted(root.glob(pattern))
    ]


def _study(family: str, folder: Path) -> Study:
    name = f"{folder.parent.name}/{folder.name}"
    answers, gold = (
        pd.read_csv(folder / file, dtype=str, keep_default_na=False)
        for file in ("annotations.csv", "gold.csv")
    )
    answers = answers[["item", "annotator", "label"]]
    scored = answers[answers["item"].isin(gold["item"])].drop_duplicates(["item", "annotator"])
    teams = []
    for how, members in _teams(scored["annotator"], family).items():
        team = scored[scored["annotator"].isin(members)]
        team = team[team.duplicated("item", keep=False)]
        if team["item"].nunique() >= MIN_TEAM_ITEMS:
            teams.append(from_tables(f"{name} ({how})", team, None, gold))
    return Study(family, from_tables(name, answers, None, gold), teams)


def _teams(annotators: pd.Series, family: str) -> dict[str, pd.Index]:
    """Random members of a panel. In a crowd, only the busiest have enough items in common."""
    busiest = annotators.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    names, rng = busiest.index, np.random.default_rng(0)
    if family == "judges" or len(names) <= MAX_PANEL:
        return {
            f"{size} at random, draw {draw}": names[rng.permutation(len(names))[:size]]
            for size in TEAM_SIZES
            for draw in range(DRAWS if size < len(names) else 0)
        }
    return {
        f"annotators {skip + 1} to {skip + size}": names[skip : skip + size]
        for size in TEAM_SIZES
        for skip in (0, max(TEAM_SIZES))
    }
