"""Ordinary situations in which learning whom to trust can go badly wrong."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from annotrust import simulate
from annotrust.core.content import Content
from annotrust.simulate import Annotator
from benchmarks.accuracy import sets
from benchmarks.accuracy.contenders import Scores
from benchmarks.accuracy.corpus import FAMILIES, Study
from benchmarks.accuracy.sets import DataSet

SEEDS, DRAWS, N_GOLD = range(5), range(10), 50
MIN_RARE = 8
"""With fewer items of the rare class, its F1 is mostly luck."""


def families(scores: Scores, studies: list[Study], methods) -> pd.DataFrame:
    """Gains on the vote: on each family's whole sets, and on all of them with their teams."""
    columns = {
        family: scores.gain(methods, [s.whole for s in studies if s.family == family]).mean()
        for family in FAMILIES
    }
    each, weights = zip(*(pair for study in studies for pair in study.weighted), strict=True)
    weights = np.array(weights) / sum(weights)
    columns["all, with teams"] = weights @ (gain := scores.gain(methods, each))
    columns["their log loss"] = weights @ scores.table(methods, each, "log_loss")
    return pd.DataFrame(columns).map("{:.2f}".format, na_action="ignore").assign(worst=gain.min())


def separate_teams(scores: Scores, methods) -> pd.DataFrame:
    """Two teams of three who are 85% right, each with a batch that is mostly of one class."""
    rows = {}
    for n_classes in (2, 3, 4):
        drawn = [_separate_teams(n_classes, seed) for seed in SEEDS]
        worst = {"auto: worst against majority": scores.gain(["auto"], drawn)["auto"].min()}
        rows[f"{n_classes} classes"] = {**scores.table(methods, drawn).mean(), **worst}
    return pd.DataFrame(rows).T


def rare_class(scores: Scores, crowds: list[DataSet], methods) -> pd.DataFrame:
    """The F1 of a rare class, in simulated crowds and in real ones with most of a class removed."""
    rows = {}
    for share in (0.01, 0.05):
        for accuracy, size in ((0.75, 3), (0.85, 3), (0.95, 3), (0.85, 5)):
            name = f"{share:.0%}, {size} labels that are {accuracy:.0%} right"
            drawn = [_rare(name, share, accuracy, size, seed) for seed in SEEDS]
            rows[name] = scores.table(methods, drawn, "rare_f1").mean()
        for thin in filter(None, (_thinned_class(each, share) for each in crowds)):
            rows[thin.name] = scores.table(methods, [thin], "rare_f1").iloc[0]
    return pd.DataFrame(rows).T


def twins(scores: Scores, content: list[DataSet]) -> pd.DataFrame:
    """`auto`'s expected and true errors per 100 items, with every item once and then twice."""
    rows = {}
    for each in (each for each in content if each.data.n_items <= 1000):
        rows[each.name] = {}
        for how, variant in (("Once", each), ("Twice", _repeated(each))):
            found = scores("auto", variant)
            rows[each.name][f"{how}: expected"] = 100 - found["confidence"]
            rows[each.name][f"{how}: true"] = 100 - found["accuracy"]
    return pd.DataFrame(rows).T


def judges(scores: Scores, root: Path, methods) -> pd.DataFrame:
    """Accuracy, and expected over true errors, from the judges' answers alone."""
    rows = {}
    for panel in [*sets.load_all(root / "judges"), sets.load(root / "special/llmbar-judges")]:
        panel = replace(panel, data=replace(panel.data, content=Content()))
        helped = [panel.with_gold(N_GOLD, seed) for seed in DRAWS]
        for how, drawn in (("no gold", [panel]), (f"{N_GOLD} gold", helped)):
            accuracy = scores.table(methods, drawn).mean()
            ratio = (100 - scores.table(methods, drawn, "confidence").mean()) / (100 - accuracy)
            cells = {m: f"{accuracy[m]:.1f} / {ratio[m]:.2f}" for m in accuracy.dropna().index}
            rows[f"{panel.name.split('/')[1]}, {how}"] = cells
    return pd.DataFrame(rows, index=methods).T


def crowds_with_gold(scores: Scores, crowds: list[DataSet]) -> pd.DataFrame:
    """What random gold adds to `auto`, on the items that were not shown."""
    rows = {}
    for n_gold in (15, N_GOLD):
        gains = {}
        for each in crowds:
            for seed in range(3):
                helped = each.with_gold(n_gold, seed)
                rest = np.where(helped.data.has_gold, -1, each.truth)
                alone = replace(each, name=f"{helped.name}, withheld", truth=rest)
                gains[each.name, seed] = scores("auto", helped) - scores("auto", alone)
        gain = pd.DataFrame(gains).T
        rows[f"{n_gold} gold"] = {
            "Mean gain in accuracy": gain["accuracy"].mean(),
            "Worst set": gain["accuracy"].groupby(level=0).mean().min(),
            "Worst draw": gain["accuracy"].min(),
            "Change in log loss": f"{gain['log_loss'].mean():.3f}",
        }
    return pd.DataFrame(rows).T


def _separate_teams(n_classes: int, seed: int) -> DataSet:
    rng, answers, gold = np.random.default_rng(seed), [], []
    for team, share in enumerate((0.95, 0.9)):
        rest = (team + rng.integers(1, n_classes, 300)) % n_classes
        truth = pd.Series(
            np.where(rng.random(300) < share, team, rest), 300 * team + np.arange(300)
        )
        crowd = simulate.crowd(truth, [Annotator.graded(0.85)] * 3, seed=2 * seed + team)
        names = crowd.annotations["annotator"].astype(str) + f" of team {team}"
        answers.append(crowd.annotations.assign(annotator=names))
        gold.append(crowd.gold)
    name = f"separate teams, {n_classes} classes, seed {seed}"
    return sets.from_tables(name, pd.concat(answers), None, pd.concat(gold))


def _rare(name: str, share: float, accuracy: float, per_item: int, seed: int) -> DataSet:
    truth = pd.Series((np.arange(3000) < share * 3000).astype(int))
    panel = [Annotator.graded(accuracy)] * 20
    crowd = simulate.crowd(truth, panel, labels_per_item=per_item, seed=seed)
    return sets.from_tables(f"{name}, seed {seed}", crowd.annotations, None, crowd.gold)


def _thinned_class(crowd: DataSet, share: float) -> DataSet | None:
    """A two-class set's gold items, with so few of the second class that they are this share."""
    data, common = crowd.data, np.flatnonzero(crowd.truth == 0)
    n_rare = round(len(common) * share / (1 - share))
    if data.n_classes != 2 or n_rare < MIN_RARE:
        return None
    rare = np.random.default_rng(0).permutation(np.flatnonzero(crowd.truth == 1))[:n_rare]
    kept = np.r_[common, rare]
    gold = pd.DataFrame({"item": data.items[kept], "label": data.classes[crowd.truth[kept]]})
    answers = data.to_frame()[np.isin(data.item, kept)]
    return sets.from_tables(f"{share:.0%}, {crowd.name}", answers, None, gold)


def _repeated(crowd: DataSet) -> DataSet:
    """With a second copy of every item, its content and its answers."""
    data, n = crowd.data, crowd.data.n_items
    twice = replace(
        data,
        item=np.r_[data.item, data.item + n],
        annotator=np.tile(data.annotator, 2),
        label=np.tile(data.label, 2),
        items=pd.RangeIndex(2 * n, name="item"),
        gold=np.tile(data.gold, 2),
        content=data.content.take(np.tile(np.arange(n), 2)),
    )
    return DataSet(f"{crowd.name} (twice)", twice, np.tile(crowd.truth, 2))
