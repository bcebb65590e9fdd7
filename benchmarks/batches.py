"""When two batches with the same ids stop a run, on real crowds: make bench-batches

Each set is cut in two, in ways that should be read and in ways that should not.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.boxes import PLACE
from benchmarks import pages
from benchmarks.known_answers import ROOT, means_by_kind

SETS = {
    "choice": "labels/* judges/* experts/* content/*",
    "rating": "ratings/*",
    "multi": "multi/*",
    "pair": "pairs/*",
    "spans": "spans/*",
    "text": "text/*",
    "boxes": "boxes/*",
}
QUESTIONS = {
    "summeval": r"(?P<item>.*)-(?P<question>.*)",
    "affect": r"(?P<question>.*)-(?P<item>.*)",
}
"""The sets whose ids hold several questions about one item."""
COLUMNS = ["item", "left", "right", "annotator", "start", "end", *PLACE, "label"]
N_ITEMS, DRAWS = (30, 300), 2


def cuts(rows, rng):
    """Which rows come later, for each way of cutting the work on the same items."""
    people = rows["annotator"].unique()
    reading = rows.groupby(["unit", "annotator"]).ngroup()
    place = rows.assign(k=rng.permutation(len(rows))[reading]).groupby("unit")["k"].rank("dense")
    answer = rows.drop(columns=["annotator", "unit"]).astype(str).sum(axis=1)
    answer = answer.groupby(reading).transform("sum")
    seconded = reading.groupby([rows["unit"], answer]).transform("nunique")
    worst = seconded.groupby(rows["annotator"]).mean().nsmallest(max(len(people) // 3, 1))
    is_disputed = answer[place <= 2].groupby(rows["unit"]).nunique().gt(1)
    for is_later in (
        rows["annotator"].isin(rng.permutation(people)[::2]),
        rows["annotator"].isin(worst.index),
        place % 2 == 0,
    ):
        yield rows[~is_later], rows[is_later]
    yield rows[place <= 2], rows[(place > 2) & rows["unit"].map(is_disputed)]


def stops(answer, *batches):
    try:
        annotrust.read([own.drop(columns="unit") for own in batches], answer=answer)
    except annotrust.InputError as error:
        return True if "do not go together" in str(error) else np.nan
    return False


def renumbered(rows, ids, rng):
    """The rows under other ids. Of a pair, these are the items' if it has no prompt."""
    columns = ["item"] if "item" in rows else ["left", "right", "label"]
    own = pd.unique(rows[columns[:2]].to_numpy().ravel())
    names = dict(zip(own, rng.permutation(ids if "item" in rows else own), strict=False))
    return rows.assign(**{c: rows[c].map(names).fillna(rows[c]) for c in columns})


def trials(answer, name, rows, size, seed):
    rng = np.random.default_rng(seed)
    units = rng.permutation(rows["unit"].unique())
    size = min(size, len(units) // 2)
    first, second = (rows[rows["unit"].isin(units[k : k + size])] for k in (0, size))
    for batches in cuts(first, rng):
        if all(map(len, batches)):
            yield "Same items", stops(answer, *batches)
    later = renumbered(second if "item" in rows else first, units[:size], rng)
    yield "Other items", stops(answer, first, later)
    if name in QUESTIONS:
        rows = rows.assign(**rows["item"].str.extract(QUESTIONS[name]))
        rows = rows[rows["item"].isin(rng.permutation(rows["item"].unique())[:size])]
        asked = [own.drop(columns="question") for _, own in rows.groupby("question")]
        for one, other in zip(asked, [*asked[1:], asked[0]], strict=True):
            yield "Other question", stops(answer, one, other)


def scores(answer, folder):
    rows = pd.read_csv(folder / "annotations.csv", dtype={"label": str}, keep_default_na=False)
    rows = rows.filter(COLUMNS)
    sides = np.sort(rows.filter(["item", "left", "right"]).astype(str).to_numpy(), axis=1)
    rows["unit"] = rows["item"] if "item" in rows else sides[:, 0] + sides[:, 1]
    found = [
        (f"{case}, {size}", 100 * is_stopped)
        for size in N_ITEMS
        for seed in range(DRAWS)
        for case, is_stopped in trials(answer, folder.name, rows, size, seed)
    ]
    row = pd.DataFrame(found, columns=["case", "stops"]).groupby("case")["stops"].mean()
    print(answer, folder.name, row.round().to_dict(), flush=True)
    cases = "Same items", "Other items", "Other question"
    return row.reindex([f"{case}, {size}" for case in cases for size in N_ITEMS]).rename_axis(None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(SETS))
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--publish", action="store_true", help="Write the table into the docs.")
    options = parser.parse_args()
    sets = [
        (answer, path.parent)
        for answer in options.kinds
        for folders in SETS[answer].split()
        for path in sorted(options.data.glob(f"{folders}/annotations.csv"))
    ]
    with ProcessPoolExecutor() as pool:
        rows = dict(zip(sets, pool.map(scores, *zip(*sets, strict=True)), strict=True))
    pages.show("batches", {"stops": means_by_kind(rows)}, publish=options.publish)


if __name__ == "__main__":
    main()
