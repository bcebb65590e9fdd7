"""The methods for pairs beside crowd-kit's, and their speed: run with `make bench-pairs`.

No fit sees gold.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import annotrust
from benchmarks import pages
from benchmarks.calibration import left_out
from benchmarks.speed.runs import apart, peak_gigabytes

ROOT = Path(__file__).resolve().parents[1]
WITH_GOLD = ("readability", "review-sentiment", "population")
METHODS = ("win-rate", "bradley-terry", "auto")


def load(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / name / "annotations.csv", keep_default_na=False)


def truth(folder: Path, name: str) -> pd.Series:
    return pd.read_csv(folder / name / "gold.csv").set_index("item")["label"]


def fit(frame: pd.DataFrame, **options) -> annotrust.Result:
    return annotrust.aggregate(frame, answer="pair", **options)


def left_share(frame: pd.DataFrame) -> pd.Series:
    return (frame["label"] == frame["left"]) + (frame["label"] == "tie") / 2


def true_gap(table: pd.DataFrame, gold: pd.Series) -> pd.Series:
    return table["left"].map(gold) - table["right"].map(gold)


def is_right(result: annotrust.Result, gold: pd.Series) -> pd.Series:
    """For the rows of `result.pairs` whose gold scores differ."""
    gap = true_gap(pairs := result.pairs, gold)
    return ((pairs["winner"] == pairs["left"]) == (gap > 0))[gap.abs() > 0]


def order(folder: Path) -> pd.DataFrame:
    """Spearman's correlation with gold, and the CPU seconds from a DataFrame to the scores."""
    from crowdkit.aggregation import BradleyTerry, NoisyBradleyTerry

    def peer(model):
        return lambda frame: model(100).fit_predict(frame.rename(columns={"annotator": "worker"}))

    contenders = {f"crowd-kit's `{m.__name__}`": peer(m) for m in (BradleyTerry, NoisyBradleyTerry)}
    for method in METHODS:
        contenders[f"`{method}`"] = lambda frame, m=method: fit(frame, method=m).items["score"]
    fit(annotrust.simulate.pairs().annotations)  # Loads the compiled kernel.
    rows = {contender: {} for contender in contenders}
    for name in WITH_GOLD:
        frame, gold = load(folder, name), truth(folder, name)
        for contender, run in contenders.items():
            start = time.process_time()
            scores = run(frame)
            rows[contender].setdefault(
                f"CPU seconds on {WITH_GOLD[0]}", time.process_time() - start
            )
            rows[contender][name] = scores.corr(gold, method="spearman")
    table = pd.DataFrame(rows).T
    return table[[*WITH_GOLD, table.columns[0]]]


def held_out(folder: Path) -> pd.DataFrame:
    """The log loss on every fifth row of llmfao, with a tie as half a win."""
    frame = load(folder, "llmfao")
    test, rows = frame[::5], {}
    for method in METHODS:
        result = fit(frame.drop(test.index), method=method)
        who = test["annotator"] if method == "auto" else None
        p, won = (
            result.win_probability(test["left"], test["right"], annotator=who),
            left_share(test),
        )
        rows[f"`{method}`"] = -np.mean(special.xlogy(won, p) + special.xlog1py(1 - won, -p))
    return pd.Series(rows).to_frame("log loss")


def judges(folder: Path) -> pd.DataFrame:
    audit = fit(load(folder, "llmfao")).annotators
    columns = ["skill", "side_bias", "side_bias_low", "side_bias_high", "flag"]
    return audit.loc[audit.index.str.contains("gpt", case=False), columns]


def claims(folder: Path) -> pd.DataFrame:
    """Whether two halves of the crowd agree as their intervals say, and what gold says."""
    rows = {}
    for name in (*WITH_GOLD, "llmfao"):
        frame = load(folder, name)
        people, inside = frame["annotator"].drop_duplicates(), []
        for seed in range(5):
            half = frame["annotator"].isin(people.sample(frac=0.5, random_state=seed))
            a, b = fit(frame[half]).items.align(fit(frame[~half]).items, join="inner")
            # Each half has its own typical annotator, and so its own units.
            a, b = (t[["score", "high"]] / t["score"].std() for t in (a, b))
            reach = np.hypot(a["high"] - a["score"], b["high"] - b["score"])
            inside.append(((a["score"] - b["score"]).abs() < reach).mean())
        rows[name] = {"halves within their intervals": np.mean(inside)}
        if name in WITH_GOLD:
            with left_out(name):
                result = fit(frame)
                right, claim = is_right(result, truth(folder, name)), result.summary["accuracy"]
                confidence = result.pairs["confidence"][right.index]
            rows[name] |= {
                "mean confidence": confidence.mean(),
                "range": "{low:.2f} to {high:.2f}".format(**claim),
                "right by gold": right.mean(),
                "right at 95% or more": right[confidence >= 0.95].mean(),
            }
    return pd.DataFrame(rows).T


def flags(folder: Path) -> pd.DataFrame:
    """Per flag, over the sets with gold: the share of each annotator's answers that are right."""
    tables = []
    for name in WITH_GOLD:
        result = fit(load(folder, name))
        answers = result.annotations
        gap = true_gap(answers, truth(folder, name))
        answers = answers.assign(right=(left_share(answers) == 1) == (gap > 0))[gap.abs() > 0]
        tables.append(result.annotators.assign(right=answers.groupby("annotator")["right"].mean()))
    groups = pd.concat(tables).groupby("flag")["right"]
    return pd.DataFrame(
        {
            "annotators": groups.size().astype(str),
            "median": groups.median(),
            "highest": groups.max(),
        }
    )


def routing(folder: Path, seeds: int = 3) -> pd.DataFrame:
    """From a tenth of the answers, buy two more tenths in four batches, among those that exist."""
    rows = {}
    for name in WITH_GOLD:
        frame, gold, runs = load(folder, name), truth(folder, name), []
        frame["key"] = keys(frame)
        for seed in range(seeds):
            pool = frame.sample(frac=1, random_state=seed).drop_duplicates("key").set_index("key")
            tenth = len(pool) // 10
            bought = pool[:tenth]
            for _ in range(4):
                result = fit(bought, items=pd.DataFrame({"item": gold.index}))
                plan = annotrust.route(
                    result, budget=tenth // 2, candidates=pool.drop(bought.index)
                )
                bought = pd.concat([bought, pool.loc[keys(plan)]])
            tried = {"the start": pool[:tenth], "at random": pool[: len(bought)], "`route`": bought}
            runs.append(
                {k: fit(v).items["score"].corr(gold, method="spearman") for k, v in tried.items()}
            )
        rows[name] = pd.DataFrame(runs).mean()
    return pd.DataFrame(rows).T


def keys(table: pd.DataFrame) -> list[str]:
    rows = zip(table["annotator"], table["left"], table["right"], strict=True)
    return [" ".join([who, *sorted(pair)]) for who, *pair in rows]


def speed(n_items: int) -> dict[str, float]:
    """A million comparisons, from a DataFrame to the tables of items and annotators."""
    fit(annotrust.simulate.pairs().annotations)
    crowd = annotrust.simulate.pairs(n_items=n_items, n_annotators=1000, n_comparisons=10**6)
    start = time.process_time()
    result = fit(crowd.annotations)
    tables = result.items, result.annotators
    assert len(tables[0]) == n_items
    return {"CPU seconds": time.process_time() - start, "GB": peak_gigabytes()}


def speeds(folder: Path) -> pd.DataFrame:
    return pd.DataFrame({f"{n:,} items": apart(speed, n) for n in (100, 10_000, 100_000)}).T


def main() -> None:
    parts = {f.__name__: f for f in (order, held_out, judges, claims, flags, routing, speeds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    for part in options.parts:
        table = parts[part](options.data / "pairs")
        text = pages.markdown(table, 3 if part in ("order", "held_out", "routing") else 2)
        pages.show("pair", {part: text}, publish=options.publish)


if __name__ == "__main__":
    main()
