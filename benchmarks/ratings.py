"""The methods for ratings against gold, and their speed: run with `make bench-ratings`.

Gold that a fit saw is never scored.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import annotrust
from annotrust.stats.calibration import FITTED
from benchmarks import pages
from benchmarks.calibration import each_left_out
from benchmarks.speed.runs import apart, peak_gigabytes

ROOT = Path(__file__).resolve().parents[1]
SETS = {
    "movie-ratings": "ratings",
    "summeval": "ratings",
    "affect": "ratings",
    "wordsim": "ratings",
    "hanna": "ratings",
    "nyt-relevance": "ratings",
    "truthfulness": "ratings",
    "web": "labels",
    "adult": "labels",
    "llmjudge": "judges",
}
N_GOLD = 50
MAX_CLASSES = 15


class Rated(NamedTuple):
    answers: pd.DataFrame
    truth: pd.Series

    def fit(self, **options):
        options.setdefault("shared_error", FITTED["rating"]["shared"])
        return annotrust.aggregate(self.answers, answer="rating", **options)

    def spearman(self, scores: pd.Series) -> float:
        return scores.corr(self.truth, method="spearman")


def load(folder: Path) -> Rated:
    answers, gold = (pd.read_csv(folder / f"{name}.csv") for name in ("annotations", "gold"))
    truth = gold.set_index("item")["label"]
    return Rated(answers, truth[truth.index.isin(answers["item"])])


def dawid_skene(rated: Rated) -> float:
    """crowd-kit has no model of ratings, so this is the expected class under its usual one."""
    from crowdkit.aggregation import DawidSkene

    if rated.answers["label"].nunique() > MAX_CLASSES:
        return np.nan
    frame = rated.answers.rename(columns={"item": "task", "annotator": "worker"})
    probabilities = DawidSkene().fit_predict_proba(frame)
    return rated.spearman(probabilities @ probabilities.columns.to_numpy(float))


def order(rated: Rated) -> dict[str, float]:
    methods = ("auto", "mean", "median")
    found = {name: rated.spearman(rated.fit(method=name).items["score"]) for name in methods}
    return {**found, "crowd-kit's Dawid-Skene": dawid_skene(rated)}


def harder(sets: dict[str, Rated]) -> dict[str, Rated]:
    """Fewer ratings, single questions, and teams that were given items of different levels."""
    found = {}
    for name in ("movie-ratings", "affect", "web", "llmjudge"):
        shuffled = sets[name].answers.sample(frac=1, random_state=0)
        found[f"{name}, 2 ratings"] = sets[name]._replace(answers=shuffled.groupby("item").head(2))
    for name, position in (("affect", 0), ("summeval", 2)):
        answers = sets[name].answers
        for question, own in answers.groupby(answers["item"].str.split("-").str[position]):
            found[f"{name}, {question}"] = sets[name]._replace(answers=own)
    films, summaries = sets["movie-ratings"], sets["summeval"]
    teams = {
        "movie-ratings, a team per half": (films, films.truth > films.truth.median()),
        "summeval, a team per system": (summaries, lambda item: item.split("-")[1]),
    }
    for name, (rated, team_of) in teams.items():
        team = rated.answers["item"].map(team_of).astype(str)
        found[name] = rated._replace(
            answers=rated.answers.assign(annotator=rated.answers["annotator"] + team)
        )
    return found


def against_mean(rated: Rated) -> dict[str, float]:
    auto, mean = (rated.spearman(rated.fit(method=m).items["score"]) for m in ("auto", "mean"))
    return {"auto": auto, "mean": mean, "gain": auto - mean}


def errors(result: annotrust.Result, truth: pd.Series) -> dict[str, float]:
    items, claim = result.items.loc[truth.index], result.summary["error"]
    error = np.sqrt(np.mean((items["score"] - truth) ** 2))
    # The claim is about all the scores, of which the known ones have no error.
    estimate, low, high = (
        claim[end] / np.sqrt(np.mean(~result.data.is_known)) for end in ("estimate", "low", "high")
    )
    return {
        "RMSE": error,
        "claimed": estimate,
        "claim holds": float(low <= error <= high),
        "intervals cover": truth.between(items["low"], items["high"]).mean(),
    }


def unaided(rated: Rated) -> dict[str, float]:
    """Without gold: the error, and whether reliability and flags point at the bad ratings."""
    result = rated.fit()
    answers = result.annotations.astype({"label": float})
    answers = answers.assign(truth=answers["item"].map(rated.truth)).dropna()
    off = (answers["label"] - answers["truth"]).abs()
    return {
        "RMSE of the mean": errors(rated.fit(method="mean"), rated.truth)["RMSE"],
        **errors(result, rated.truth),
        "reliability": -answers["reliability"].corr(off, method="spearman"),
    }


def with_gold(rated: Rated, draws: int) -> pd.Series:
    size = min(N_GOLD, len(rated.truth) // 2)
    samples = (rated.truth.sample(size, random_state=draw) for draw in range(draws))
    runs = [errors(rated.fit(gold=s), rated.truth.drop(s.index)) for s in samples]
    return pd.DataFrame(runs).mean()


def flags(sets: dict[str, Rated]) -> pd.DataFrame:
    """Per flag, over all sets: how the annotators with 20 or more gold items do on those."""
    tables = []
    for rated in sets.values():
        answers = rated.answers.assign(truth=rated.answers["item"].map(rated.truth)).dropna()
        own = answers.groupby("annotator")[["label", "truth"]]
        true = own.corr().xs("label", level=1)["truth"].fillna(0)[own.size() >= 20]
        tables.append(rated.fit().annotators.loc[true.index].assign(true=true))
    groups = pd.concat(tables).groupby("flag")
    columns = {"annotators": groups.size(), "claimed correlation": groups["correlation"].median()}
    columns |= {"with gold": groups["true"].median(), "highest with gold": groups["true"].max()}
    return pd.DataFrame(columns)


def speed(n_items: int = 200_000) -> dict[str, float]:
    """A million ratings, from a DataFrame to the tables of items and annotators."""
    annotrust.aggregate(annotrust.simulate.ratings().annotations, answer="rating").annotators  # noqa: B018
    frame = annotrust.simulate.ratings(n_items=n_items, n_annotators=1000, per_item=5).annotations
    start = time.process_time()
    result = annotrust.aggregate(frame, answer="rating")
    tables = result.items, result.annotators
    assert len(tables[0]) == n_items
    return {"CPU seconds": time.process_time() - start, "GB": peak_gigabytes()}


def main() -> None:
    parts = ["order", "harder", "unaided", "gold", "flags", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    sets = {name: load(options.data / folder / name) for name, folder in SETS.items()}

    def table(score, sets=sets) -> pd.DataFrame:
        return pd.DataFrame(each_left_out(score, sets)).T

    tables = {
        "order": lambda: table(order),
        "harder": lambda: table(against_mean, harder(sets)),
        "unaided": lambda: table(unaided),
        "gold": lambda: table(lambda rated: with_gold(rated, options.draws)),
        "flags": lambda: flags(sets),
        "speed": lambda: pd.DataFrame({"a million ratings": apart(speed)}).T,
    }
    for part in options.parts:
        text = pages.markdown(tables[part](), 3 if part in ("order", "harder") else 2)
        pages.show("rating", {part: text}, publish=options.publish)


if __name__ == "__main__":
    main()
