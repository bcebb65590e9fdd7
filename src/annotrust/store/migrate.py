"""From the trees of formats 1 and 2 to that of the present one.

Format 1 has only `choice`, with its later keys under `added`. Format 2 has the key `answer`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.content import Content
from annotrust.core.ids import locate
from annotrust.core.ratings import step_chances, step_values
from annotrust.core.regions import MarkCounts
from annotrust.core.rulings import Rulings
from annotrust.core.spans import SpanFit, Spans
from annotrust.store.archive import FORMAT_VERSION

Tree = dict[str, Any]

GOLD, IMPLIED, SAMPLED = range(3)
"""Why a pair was known, in format 2. Any later number is a ruling that was not drawn."""


def migrate(tree: Tree) -> None:
    """Change the tree of a model or a result in place."""
    if tree["format_version"] == FORMAT_VERSION:
        return
    answer = tree.setdefault("answer", "choice")
    if "data" not in tree:
        if update := _MODELS.get((answer, tree["method"])) or _MODELS.get((answer, None)):
            update(**tree["parameters"])
        return
    for part, added in tree.pop("added", {}).items():
        tree[part] |= added
    tree["thresholds"] = tree.pop("bars", {})
    data = tree["data"] = {"batch": None, "item_fields": []} | tree["data"]
    if "rulings" not in data:  # Before gold was checked, all of it counted as a random sample.
        none = data["items"][:0]
        data["rulings"] = {
            "items": none,
            "labels": none,
            "sample": data["items"][data["gold"] >= 0],
        }
    rulings = data["rulings"]
    rulings["units"], labels = rulings.pop("items"), rulings.pop("labels")
    rulings["values"] = _BY_KIND[answer](data, tree["fit"], labels)
    if (answer, tree["method"]) == ("choice", "auto"):
        # The raw posterior was not kept. The audit used the final one to this power.
        sharp, item = tree["fit"]["posterior"] ** 1.5, data["item"]
        tree["fit"]["raw_correct"] = sharp[item, data["label"]] / sharp.sum(axis=1)[item]


def _choice(data: Tree, fit: Tree, labels: pd.Index) -> Any:
    fit["log_odds_shift"] = fit["workings"].pop("shift", None)
    return locate(labels, data["classes"]).astype(np.int32)


def _rating(data: Tree, fit: Tree, labels: pd.Index) -> Any:
    deviation = fit["deviation"][fit["deviation"] > 0]
    usual = np.sqrt(deviation @ deviation / max(len(deviation), 1))
    fit["held_out"] = np.column_stack([fit["held_out"], np.full(len(fit["held_out"]), usual)])
    if len(data["classes"]):
        chances = step_chances(step_values(data["classes"]), fit["score"], fit["deviation"])
        fit["step"] = chances.argmax(axis=1)
    return labels.to_numpy(float)


def _multi(data: Tree, fit: Tree, labels: pd.Index) -> Any:
    ticks = [data["classes"].isin(names) for names in labels]
    return np.array(ticks, np.int8).reshape(len(labels), len(data["classes"]))


def _pair(data: Tree, fit: Tree, labels: pd.Index) -> Any:
    first, second, won, why = (data.pop(f"known_{key}") for key in ("first", "second", "won", "as"))
    ids = pd.Index(list(zip(first, second, strict=True)), dtype=object, tupleize_cols=False)
    data |= {"listed_first": first, "listed_second": second}
    data |= {"gold": np.where(why < SAMPLED, won, np.nan), "gold_is_implied": IMPLIED in why}
    data["rulings"] |= {"units": ids[why >= SAMPLED], "sample": ids[np.isin(why, (GOLD, SAMPLED))]}
    variance = sum(fit["variance"][locate(side, data["items"])] for side in (first, second))
    fit["held_out"] = np.column_stack([np.nan_to_num(fit["held_out"]), variance])
    return won[why >= SAMPLED]


def _spans(data: Tree, fit: Tree, labels: pd.Index) -> Any:
    """Only the sample was held out, and without its probabilities."""
    values = labels.to_numpy(object)
    arrays = ("item", "annotator", "items", "annotators", "classes", "gold", *Spans.PER_ANSWER)
    ruled = Rulings(units=data["rulings"]["units"], values=values, sample=data["rulings"]["sample"])
    texts = Content(text=data["content"]["text"])
    spans = Spans(**{key: data[key] for key in arrays}, rulings=ruled, content=texts)
    final = SpanFit.of(fit["spans"], fit["probability"], fit["chosen"], unlisted=np.zeros(0))
    final = final.with_unlisted(spans)
    fit["unlisted"] = final.unlisted * ~spans.is_known
    is_final, blank = np.ones(len(fit["held_out"]), bool), np.zeros(spans.n_items)
    held = SpanFit.of(fit["held_out"], is_final * 1.0, is_final, unlisted=blank)
    counts = MarkCounts(*held.counts(spans).T)
    # The sample counts as average items, and other known ones as too unsure to be like the rest.
    usual = MarkCounts(*final.counts(spans)[~spans.is_known | spans.is_known.all()].mean(axis=0))
    right = usual.expected_right + (counts.found - usual.found)
    true = usual.expected_true + (counts.found - usual.found) + ~spans.sampled * 1e6
    counts = counts._replace(expected_right=right, expected_true=true)
    fit["held_out"] = np.column_stack(counts)[spans.is_known]
    return values


def _auto(shared: Tree, per_annotator: Tree, **_: Tree) -> None:
    """MACE was not fitted then. What was right beyond luck stands for what each annotator knew."""
    right, wrong = per_annotator["right"], per_annotator["wrong"]
    knew = np.maximum(right - wrong / max(right.shape[1] - 1, 1), 0)
    per_annotator |= {"knew": knew, "guessed": right + wrong - knew}
    for name in (
        "hedge",
        "agreement",
        "calibration",
        "vote_share",
        "ease_variance",
        "pool.class_odds",
    ):
        shared.pop(name, None)


def _rating_model(shared: Tree, **_: Tree) -> None:
    shared["anchor"], shared["trust"] = shared["anchor"][:3], np.asarray(shared["anchor"][3])


def _span_model(per_annotator: Tree, **_: Tree) -> None:
    per_annotator["echo"] = 0 * per_annotator["marked"]


_MODELS: dict[tuple[str, str | None], Callable[..., None]] = {
    ("choice", "auto"): _auto,
    ("rating", None): _rating_model,
    ("spans", "auto"): _span_model,
}
_BY_KIND = {"choice": _choice, "rating": _rating, "multi": _multi, "pair": _pair, "spans": _spans}
