"""What a result claims about itself, against gold: run with `make bench-review`.

Gold plays the reviewer. It reaches a fit only as the rulings on the items of a sheet.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.joining import only_items
from annotrust.stats.intervals import wilson
from benchmarks import pages
from benchmarks.accuracy import corpus
from benchmarks.accuracy.sets import DataSet, load_all
from benchmarks.calibration import each_left_out

ROOT = Path(__file__).resolve().parents[1]
RARE = 0.1


def truth_of(known: DataSet) -> pd.Series:
    """By item, where there is gold. A class that nobody gave goes by one name."""
    classes, has_gold = np.append(known.data.classes, "(other)"), known.truth >= 0
    return pd.Series(classes[known.truth[has_gold]], known.data.items[has_gold])


def right(result: annotrust.Result, truth: pd.Series) -> pd.Series:
    return result.items["label"][truth.index] == truth


def corrections(known: DataSet) -> dict[str, float]:
    """Points of accuracy gained on pasting the same answers in, for each way to choose them."""
    truth, before = truth_of(known), annotrust.aggregate(known.data)
    was_right = right(before, truth)
    doubtful = before.items["confidence"][truth.index].sort_values(kind="stable").index[:100]
    chosen = {
        "errors among 100 doubtful": doubtful[~was_right[doubtful]],
        "100 doubtful": doubtful,
        "30 random errors": was_right[~was_right].sample(frac=1, random_state=0).index[:30],
    }
    gains = {}
    for how, items in chosen.items():
        pasted = (was_right | truth.index.isin(items)).mean()
        for option in ("gold", "rulings"):
            after = annotrust.aggregate(known.data, **{option: truth[items]})
            gains[f"{how}, as {option}"] = 100 * (right(after, truth).mean() - pasted)
    return gains


def unaided(known: DataSet) -> dict[str, float]:
    """The range that a result gives without any known answer."""
    truth, result = truth_of(known), annotrust.aggregate(known.data)
    claim, accuracy = result.summary["accuracy"], right(result, truth).mean()
    shares = annotrust.shares(result)
    true = truth.value_counts(normalize=True).reindex(shares.index, fill_value=0)
    return {
        "true": 100 * accuracy,
        **{end: 100 * claim[end] for end in ("estimate", "low", "high")},
        "width": 100 * (claim["high"] - claim["low"]),
        "holds": 100.0 * (claim["low"] <= accuracy <= claim["high"]),
        "shares hold": 100 * true.between(shares["low"], shares["high"]).mean(),
    }


def ranges(studies: list[corpus.Study]) -> pd.DataFrame:
    """Means by family, each set with its source left out of the calibration."""
    rows = {}
    for family in corpus.FAMILIES:
        own = [study for study in studies if study.family == family]
        parts = {"whole": [s.whole for s in own], "teams": [t for s in own for t in s.teams]}
        for part, each in parts.items():
            found = each_left_out(unaided, {s.name: s for s in each})
            rows[f"{family}, {len(each)} {part}"] = pd.DataFrame(found).mean(axis=1)
    return pd.DataFrame(rows).T


def replays(known: DataSet, draws: int) -> Iterator[dict[str, float]]:
    """One round of review, with 100 sampled and 50 doubtful items, for each seed."""
    truth, data = truth_of(known), only_items(known.data, known.truth >= 0)
    before = annotrust.aggregate(data)
    for seed in range(draws):
        sheet = annotrust.review(before, doubtful=50, sample=100, seed=seed)
        sheet["ruling"] = truth[sheet["item"]].to_numpy()
        after = annotrust.aggregate(data, rulings=sheet)
        claim, accuracy = after.summary["accuracy"], right(after, truth).mean()
        shares, drawn = annotrust.shares(after), sheet.query("purpose == 'sample'")["ruling"]
        true = truth.value_counts(normalize=True).reindex(shares.index, fill_value=0)
        plain = [wilson((drawn == name).mean(), len(drawn)) for name in shares.index]
        covered = true.between(shares["low"] - 1e-9, shares["high"] + 1e-9)
        pasted = (right(before, truth) | truth.index.isin(sheet["item"])).mean()
        yield {
            "accuracy covered": 100.0 * (claim["low"] - 1e-9 <= accuracy <= claim["high"] + 1e-9),
            "width": 100 * (claim["high"] - claim["low"]),
            "shares covered": 100 * covered.mean(),
            "rare shares covered": 100 * covered[(true > 0) & (true < RARE)].mean(),
            "shares' width, % of Wilson's": 100
            * (shares["high"] - shares["low"]).sum()
            / sum(high - low for _, low, high in plain),
            "gain on pasting": 100 * (accuracy - pasted),
        }


def with_mean(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(rows).T.astype(float)
    return pd.concat([table, table.mean().to_frame("Mean").T])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["corrections", "range", "review"])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    crowds = load_all(options.data / "labels")
    judges = load_all(options.data / "judges")
    # A review of 150 items would leave nothing to estimate in a smaller set.
    whole = [s for s in crowds + judges if (s.truth >= 0).mean() > 0.99 and s.data.n_items > 150]

    def worst() -> pd.DataFrame:
        gains = pd.DataFrame({s.name: corrections(s) for s in crowds})
        return pd.DataFrame({"worst set": gains.min(axis=1), "mean": gains.mean(axis=1)})

    tables = {
        "corrections": worst,
        "range": lambda: ranges(corpus.studies(options.data)),
        "review": lambda: with_mean(
            {s.name: pd.DataFrame(replays(s, options.draws)).mean() for s in whole}
        ),
    }
    for part in options.parts:
        table = pages.markdown(tables[part]())
        pages.show("review", {part: table}, publish=options.publish)


if __name__ == "__main__":
    main()
