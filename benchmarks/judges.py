"""Decisions with model judges, with gold replayed as the reviewer: make bench-judges"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import annotrust
from annotrust.analysis.panel import Panel
from annotrust.methods import Auto
from benchmarks import pages

ROOT = Path(__file__).resolve().parents[1]
ACCEPTED = [
    *(f"labels/{name}" for name in ("rte", "sp", "product", "web", "dog", "ms")),
    *("labels/zencrowd-all", "labels/zencrowd-us"),
    *("judges/triviaqa", "judges/cebab-mixed", "judges/llmjudge"),
]
CONTRASTED = {
    "ratings/hanna": {"by": "system"},
    "ratings/summeval": {"by": "group"},
    "arena/vicuna80": {},
    "judges/triviaqa": {"by": "group", "label": "correct"},
    "judges/realmistake": {"by": "group", "label": "error"},
    "judges/cebab-mixed": {"by": "group", "label": "Positive"},
}
PANELS = [
    *(f"judges/{name}" for name in ("cebab-mixed", "discourse", "llmjudge", "realmistake")),
    *("judges/triviaqa", "judges/wax", "special/llmbar-judges"),
]


def load(folder):
    """The answers on the items that have gold, and that gold by item."""
    rows, gold = (
        pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("annotations", "gold")
    )
    if "item" not in gold:
        return rows, gold
    gold = gold[gold["item"].isin(rows["item"])].set_index("item")["label"]
    return rows[rows["item"].isin(gold.index)], gold


def accepting(root, draws):
    for name in ACCEPTED:
        rows, gold = load(root / name)
        data, trials = annotrust.read(rows), []
        for seed in range(draws):
            known = gold.sample(200, random_state=seed)
            result = annotrust.aggregate(data, gold=known)
            if not result.summary["n_sampled"]:  # The check of randomness errs now and then.
                trials.append([False, 200 / len(gold), 0])
                continue
            is_accepted = annotrust.accept(result, target=0.9)
            is_open = ~is_accepted.index.isin(known.index)
            labels = result.items["label"][is_accepted & is_open]
            fails = len(labels) and (labels == gold[labels.index]).mean() < 0.9
            trials.append([fails, is_accepted.mean(), is_accepted[is_open].mean()])
        columns = ["Bound fails", "Accepted", "Accepted of the open items"]
        yield name, pd.DataFrame(trials, columns=columns).astype(float).mean() * 100


class Systems:
    """A set whose items are systems' replies. `truth` has each unit's `group` and `value`."""

    def __init__(self, folder, options):
        self.options, (rows, gold) = options, load(folder)
        if "left" in gold:
            self.data = annotrust.read(rows, answer="pair")
            won = gold["label"].map({"left": 1, "tie": 0, "right": -1})
            both = [
                gold.assign(value=won),
                gold.assign(left=gold.right, right=gold.left, value=-won),
            ]
            truth = pd.concat(both).set_index(["left", "right", "prompt"])["value"]
            units = annotrust.aggregate(self.data).pairs[["left", "right", "prompt"]]
            self.truth = truth[pd.MultiIndex.from_frame(units)].to_frame()
            self.truth["group"] = [unit[:2] for unit in self.truth.index]
            self.rulings = self.truth["value"].map({1: "left", 0: "tie", -1: "right"})
            return
        items = pd.read_csv(folder / "items.csv", dtype=str).set_index("item").loc[gold.index]
        if folder.name == "summeval":  # An id names the article, the system and the quality.
            items["prompt"] = items.index.str.replace(r"-M\d+", "", regex=True)
        if folder.name == "triviaqa":
            items["prompt"] = items["text"]
        items = items[items.columns.intersection([options["by"], "prompt"])]
        answer = "choice" if "label" in options else "rating"
        self.data = annotrust.read(rows, items=items.reset_index(), answer=answer)
        value = gold == options["label"] if "label" in options else gold
        self.truth = pd.DataFrame({"group": items[options["by"]], "value": value.astype(float)})
        self.rulings = gold

    def reviewed(self, result, seed, count, stratify):
        by = self.options.get("by", "pair") if stratify else None
        sheet = annotrust.review(result, sample=count, doubtful=0, seed=seed, stratify=by)
        units = sheet.set_index(list(self.truth.index.names)).index
        return sheet.assign(ruling=self.rulings[units].to_numpy()), units

    def true(self, table):
        mean = self.truth.groupby("group")["value"].mean()
        if "by" not in self.options:
            return mean[list(zip(table["first"], table["second"], strict=True))].to_numpy()
        return mean[table["first"]].to_numpy() - mean[table["second"]].to_numpy()

    def alone(self, table, units):
        """The width of Student's or Welch's interval from the sampled units alone."""
        groups = self.truth.loc[units].groupby("group")["value"]
        each = pd.DataFrame({"v": groups.var() / groups.size(), "df": groups.size() - 1})
        sides = [table["first"], table["second"]]
        if "by" not in self.options:
            sides = [list(zip(*sides, strict=True))]
        v, df = np.transpose([each.reindex(side).to_numpy() for side in sides], (2, 0, 1))
        freedom = (v.sum(axis=0) + 1e-12) ** 2 / ((v + 1e-12) ** 2 / df).sum(axis=0)
        return 2 * stats.t.ppf(0.95, freedom) * np.sqrt(v.sum(axis=0))


def contrasting(root, draws, count=200):
    for name, options in CONTRASTED.items():
        systems = Systems(root / name, options)
        blind = annotrust.aggregate(systems.data)
        table = annotrust.contrast(blind, **options)
        figures = {"Covers, no sample": _covers(table, systems.true(table)).mean() * 100}
        for stratify, title in ((False, "plain"), (True, "stratified")):
            trials = []
            for seed in range(draws):
                sheet, units = systems.reviewed(blind, seed, count, stratify)
                result = annotrust.aggregate(systems.data, rulings=sheet)
                table = annotrust.contrast(result, **options)
                table["covers"] = _covers(table, systems.true(table))
                trials.append(table.assign(alone=systems.alone(table, units)))
            table = pd.concat(trials)
            figures[f"Covers, {title}"] = table["covers"].mean() * 100
            table = table.dropna(subset="alone")
            width = (table["high"] - table["low"]).mean() / table["alone"].mean()
            figures[f"Width, {title}"] = width * 100
        yield name, pd.Series(figures)


def _covers(table, true):
    return (table["low"] <= true + 1e-9) & (true - 1e-9 <= table["high"])


def choosing(root, draws):
    for name in PANELS:
        (rows, gold), trials = load(root / name), []
        for seed in range(draws):
            known = gold.sample(100, random_state=seed)
            result = annotrust.aggregate(rows, gold=known)
            if not result.summary["n_sampled"]:  # The check of randomness errs now and then.
                trials.append([np.nan, np.nan, np.nan, False, np.nan])
                continue
            table = Panel(result, Auto()).table(sizes=[3])  # `annotrust.panel`, for one size.
            three = table.loc[3]
            part = annotrust.aggregate(
                rows[rows["annotator"].isin(three["annotators"])], gold=known
            )
            whole, kept = (
                (own.items["label"].reindex(gold.index) == gold).drop(known.index).mean()
                for own in (result, part)
            )
            covers = three["low"] <= kept <= three["high"]
            trials.append([whole, kept, three["estimate"], covers, table.attrs["voices"] / 100])
        columns = ["Whole panel", "Best three", "Their estimate", "It covers", "Voices"]
        yield name, pd.DataFrame(trials, columns=columns).astype(float).mean() * 100


def pooling_families(root, draws):
    """A family is the first word of a judge's name. People, whose ids start with w, have none."""
    for name in PANELS:
        rows, gold = load(root / name)
        who = pd.DataFrame({"annotator": rows["annotator"].unique()})
        who["family"] = who["annotator"].str.extract(r"^(?!w\d)([A-Za-z]+)")
        figures = {}
        for title, annotators in (("Apart", None), ("In families", who)):
            for size, suffix in ((0, ""), (100, ", 100 known")):
                trials = []
                for seed in range(draws // 4 if size else 1):
                    known = gold.sample(size, random_state=seed)
                    options = {"annotators": annotators, "gold": known if size else None}
                    labels = annotrust.aggregate(rows, **options).items["label"]
                    trials.append((labels[gold.index] == gold).drop(known.index).mean())
                figures[title + suffix] = 100 * np.mean(trials)
        yield name, pd.Series(figures)


def equal_systems(seed, n_systems=2, n_prompts=100, n_judges=7, spread=1.5):
    """Simulated: all the judges see the same quality of each reply, with noise of their own."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(0, spread, (n_prompts, n_systems))
    rows = [
        (prompt, f"judge {judge}", *rng.permutation(pair))
        for prompt in range(n_prompts)
        for pair in combinations(range(n_systems), 2)
        for judge in range(n_judges)
    ]
    table = pd.DataFrame(rows, columns=["prompt", "annotator", "left", "right"])
    gap = quality[table["prompt"], table["left"]] - quality[table["prompt"], table["right"]]
    return table.assign(label=np.where(gap + rng.logistic(size=len(gap)) > 0, "left", "right"))


def leading(root, draws):
    for title, spread in (("a little", 0.5), ("as usual", 1.5), ("widely", 4)):
        trials = []
        for seed in range(5 * draws):
            table = equal_systems(seed, spread=spread)
            results = (
                annotrust.aggregate(own, answer="pair")
                for own in (table, table.drop(columns="prompt"))
            )
            trials.append([abs(own.lead_probability(0, 1) - 0.5) >= 0.45 for own in results])
        columns = ["A leader at 95%", "The same without the column of prompts"]
        yield f"Replies vary {title}", pd.DataFrame(trials, columns=columns).mean() * 100


PARTS = {"accept": accepting, "contrast": contrasting, "panel": choosing, "leader": leading}
PARTS["families"] = pooling_families


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    for part in options.parts:
        rows = {}
        for name, row in PARTS[part](options.data, options.draws):
            rows[name.rpartition("/")[2]] = row
            print(part, name, *row.round(1), flush=True)
        table = pd.DataFrame(rows).T
        text = pages.markdown(pd.concat([table, table.mean().to_frame("Mean").T]))
        pages.show("decisions", {part: text}, publish=options.publish)


if __name__ == "__main__":
    main()
