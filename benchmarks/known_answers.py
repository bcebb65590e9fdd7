"""What known answers measure, for every kind of answer on real crowds: make bench-known"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import pages
from tests.kinds.studies import study_type

ROOT = Path(__file__).resolve().parents[1]
SETS = {
    "choice": "labels/dog labels/face labels/ms labels/rte labels/web judges/wax judges/discourse",
    "rating": "ratings/*",
    "multi": "multi/*",
    "pair": "pairs/*",
    "spans": "spans/*",
}
MOST_ITEMS = 1500


def study_of(answer, folder, most):
    """The items whose whole answer is known, or a random `most` of them."""
    rows, gold = (pd.read_csv(folder / f"{name}.csv") for name in ("annotations", "gold"))
    if answer == "pair":
        rows = rows[rows["left"].isin(gold["item"]) & rows["right"].isin(gold["item"])]
        return study_type(answer)(rows, gold)
    if answer == "multi":
        cells = gold.pivot(index="item", columns="class", values="value").dropna() == 1
        labels = ["|".join(cells.columns[row]) or "(none)" for row in cells.to_numpy()]
        gold = pd.DataFrame({"item": cells.index, "label": labels})
    known = gold["item"][gold["item"].isin(rows["item"])].drop_duplicates()
    known = known.sample(min(len(known), most), random_state=0)
    tables = [rows, gold, *([pd.read_csv(folder / "items.csv")] if answer == "spans" else [])]
    return study_type(answer)(*(table[table["item"].isin(known)] for table in tables))


def studies(answer, data, most=MOST_ITEMS):
    for folder in (found for name in SETS[answer].split() for found in sorted(data.glob(name))):
        if (folder / "gold.csv").exists() and len(
            (study := study_of(answer, folder, most)).annotations
        ) >= 100:
            yield folder.name, study


def trial(study, seed):
    size = min(100, len(study.everything) // 3)
    result = study.run(rulings=study.reviewed(seed, sample=size, doubtful=size // 2))
    claim, drawn = result.summary[study.key], study.everything.sample(frac=1, random_state=seed)
    errors = study.errors(drawn)[:40]

    def is_refused(rows):
        alerts = study.run(gold=study.as_gold(rows)).summary["alerts"]
        return any("cannot be a random sample" in alert for alert in alerts)

    return {
        "Interval holds": study.covers(result) if claim["basis"] == "sample" else np.nan,
        "Annotators' intervals hold": study.covers_annotators(result).mean(),
        "Random gold refused": np.mean([is_refused(drawn[:n]) for n in (size // 5, size)]),
        "Corrections refused": is_refused(errors) if len(errors) >= 10 else np.nan,
    }


def parsed_options(description, draws):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("kinds", nargs="*", default=list(SETS))
    parser.add_argument("--draws", type=int, default=draws)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--publish", action="store_true", help="Write the table into the docs.")
    return parser.parse_args()


def means_by_kind(rows):
    """A table in Markdown, from a row of figures for each kind and set."""
    by_kind = pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows)).groupby(
        level=0, sort=False
    )
    return pages.markdown(by_kind.mean().assign(Sets=by_kind.size()), digits=0)


def main():
    options, rows = parsed_options(__doc__, draws=10), {}
    for answer in options.kinds:
        for name, study in studies(answer, options.data):
            trials = pd.DataFrame([trial(study, seed) for seed in range(options.draws)])
            rows[answer, name] = row = 100 * trials.astype(float).mean()
            print(answer, name, *row.round(), flush=True)
    pages.show("known", {"kinds": means_by_kind(rows)}, publish=options.publish)


if __name__ == "__main__":
    main()
