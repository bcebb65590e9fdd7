"""Spans on real crowds and rules: F1, honesty of the confidence, the audit, and speed."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import annotrust
from annotrust.core.spans import SpanFit
from annotrust.methods.spans import Auto, SpanVote
from benchmarks import pages
from benchmarks.calibration import left_out
from benchmarks.costs import cost_of

ROOT = Path(__file__).resolve().parents[1]
SETS = ("conll-mturk", "pico", "tempeval-times", "ncbi-rules", "restaurant-rules", "wikigold-rules")
METHODS = {
    "`token-vote`": "token-vote",
    "`span-vote`": "span-vote",
    "The union of all marks": SpanVote(threshold=1e-9),
    "`token-dawid-skene`": "token-dawid-skene",
    "`auto` without the text": Auto(use_text=False),
    "`auto`": "auto",
}
SAMPLED_ITEMS, SMALL_JOB, MIN_CHECKED = 50, 30, 30


def load(folder):
    """The answers, the table of gold, and the true spans."""
    data = annotrust.read(folder / "annotations.csv", items=folder / "items.csv", answer="spans")
    gold = pd.read_csv(folder / "gold.csv", dtype={"item": str})
    return data, gold, annotrust.read(data, gold=gold).known_marks


def is_right(result, truth):
    return result.fit.final.find(truth) >= 0


def f1(result, truth):
    right = is_right(result, truth)
    return 200 * right.sum() / (len(right) + len(truth.item))


def calibration_error(confidence, right):
    """In points, over 10 bins of equal width."""
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return 100 * np.abs(gaps).sum() / len(right)


def honesty(result, voted, truth):
    """The audit of a vote counts plain matches, so with the true spans it gives the true F1."""
    data, quoted, right = result.data, result.summary["f1"], is_right(result, truth)
    confidence, items = result.spans["confidence"].to_numpy(), result.items
    n_right = np.bincount(result.fit.final.item, right, data.n_items)
    is_whole = (n_right == items["n_spans"]) & (
        n_right == np.bincount(truth.item, minlength=len(items))
    )
    reliability = result.fit.reliability[data.is_mark]
    rows = np.column_stack(truth)
    true_fit = SpanFit.of(
        rows, np.ones(len(rows)), np.ones(len(rows), bool), unlisted=np.zeros(data.n_items)
    )
    true_audit = replace(voted, fit=true_fit).audit
    judged = true_audit["n_checked"] >= MIN_CHECKED
    own, true = result.annotators[judged], true_audit["f1"][judged]
    ranks = own["f1"].corr(true, method="spearman")
    return {
        "Spans: mean confidence": 100 * confidence.mean(),
        "Spans: exactly right": 100 * right.mean(),
        "Spans: calibration error": calibration_error(confidence, right),
        "Spans: right among those above 0.9": 100 * right[confidence > 0.9].mean(),
        "Items: mean confidence": 100 * items["confidence"].mean(),
        "Items: wholly right": 100 * is_whole.mean(),
        "Marked spans: calibration error of `reliability`": calibration_error(
            reliability, data.marks.find(truth) >= 0
        ),
        "Quoted F1": "{:.1f} ({:.0f} to {:.0f})".format(
            *(100 * quoted[k] for k in ("estimate", "low", "high"))
        ),
        "True F1": f1(result, truth),
        "Annotators' F1: rank correlation with the true one": f"{ranks:.2f}",
        "Annotators' F1: mean excess over the true one": 100 * (own["f1"] - true).mean(),
    }


def with_sample(data, gold, truth, draws):
    """Confidence is scored on the items whose gold the fit did not see."""
    covered, errors = 0, []
    for seed in range(draws):
        drawn = gold["item"].drop_duplicates().sample(SAMPLED_ITEMS, random_state=seed)
        result = annotrust.aggregate(data, gold=gold[gold["item"].isin(drawn)])
        quoted, unseen = result.summary["f1"], ~result.data.is_known[result.fit.final.item]
        covered += quoted["low"] <= f1(result, truth) / 100 <= quoted["high"]
        confidence = result.spans["confidence"].to_numpy()
        errors.append(calibration_error(confidence[unseen], is_right(result, truth)[unseen]))
    return {
        f"With {SAMPLED_ITEMS} gold items: the range holds the true F1": f"{covered} of {draws}",
        f"With {SAMPLED_ITEMS} gold items: calibration error of spans": np.mean(errors),
    }


def small_jobs(data, gold, draws):
    """The mean F1 when only a few of the items have been annotated."""
    rows, scores = data.to_frame(), []
    items = pd.DataFrame({"item": data.items, "text": data.texts})
    for seed in range(draws):
        few = items.sample(SMALL_JOB, random_state=seed)
        job = annotrust.read(rows[rows["item"].isin(few["item"])], items=few, answer="spans")
        known = annotrust.read(job, gold=gold[gold["item"].isin(few["item"].astype(str))])
        job = known.without_gold()  # It has any class that only the gold has, too.
        scores.append(
            [
                f1(annotrust.aggregate(job, method=m), known.known_marks)
                for m in ("span-vote", "auto")
            ]
        )
    titles = (f"`{name}` on only {SMALL_JOB} items" for name in ("span-vote", "auto"))
    return dict(zip(titles, np.mean(scores, axis=0), strict=True))


def speed(folder, copies):
    """The whole command in a new process. Each copy has other letters, and so other words."""
    annotations, items = (
        pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        for name in ("annotations.csv", "items.csv")
    )
    letters = "abcdefghijklmnopqrstuvwxyz"
    shifts = [str.maketrans(letters, letters[k:] + letters[:k]) for k in range(copies)]
    answers = [annotations.assign(item=annotations["item"] + f"-{k}") for k in range(copies)]
    texts = [
        items.assign(item=items["item"] + f"-{k}", text=items["text"].str.translate(shift))
        for k, shift in enumerate(shifts)
    ]
    tables = {"a.csv": pd.concat(answers), "i.csv": pd.concat(texts)}
    return cost_of(tables, "a.csv --items i.csv --answer spans")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/spans")
    parser.add_argument("--draws", type=int, default=10, help="of gold items, per set")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    # A child's peak memory starts from its parent's, so these run before any fit.
    speeds = {"conll-mturk": 1, "Ten times the text": 10}
    speeds = {name: speed(options.data / SETS[0], copies) for name, copies in speeds.items()}
    scores, claims = {}, {}
    for name in SETS:
        data, gold, truth = load(options.data / name)
        with left_out(name):
            results = {title: annotrust.aggregate(data, method=m) for title, m in METHODS.items()}
            scores[name] = {title: f1(result, truth) for title, result in results.items()}
            scores[name] |= small_jobs(data, gold, options.draws)
            claims[name] = honesty(results["`auto`"], results["`span-vote`"], truth)
            claims[name] |= with_sample(data, gold, truth, options.draws)
    tables = {
        "f1": pages.markdown(pd.DataFrame(scores)),
        "honesty": pages.markdown(pd.DataFrame(claims)),
        "speed": pages.markdown(pd.DataFrame(speeds).T),
    }
    pages.show("spans", tables, publish=options.publish)


if __name__ == "__main__":
    main()
