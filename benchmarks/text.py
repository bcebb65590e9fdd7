"""Free text on real crowds: word error rates, honesty of the confidence, the audit, and speed."""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

import annotrust
from annotrust.core.words import words_of
from annotrust.methods.text import Auto
from benchmarks import pages
from benchmarks.costs import cost_of
from benchmarks.spans import calibration_error

ROOT = Path(__file__).resolve().parents[1]
SETS = ("crowdspeech-clean", "crowdwsa-j1")
METHODS = {f"`{name}`": name for name in ("majority", "medoid", "rover", "auto")}
METHODS |= {"`auto` with `merge=True`": Auto(merge=True)}
SAMPLED_ITEMS, MIN_ANSWERS = 50, 20


def words(text):
    """As the data sets' authors score them, and not as annotrust splits them."""
    return re.sub(r"[^\w' ]", "", text.lower()).split()


def errors(texts, truth):
    pairs = zip(map(words, texts), map(words, truth), strict=True)
    return np.array([Levenshtein.distance(own, true) / len(true) for own, true in pairs])


def error_of(texts, gold):
    return 100 * errors(texts[gold.index], gold).mean()


def load(folder):
    rows, gold = (
        pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        for name in ("annotations.csv", "gold.csv")
    )
    return rows, gold.set_index("item")["label"]


def timed(run):
    words_of.cache_clear()  # Or earlier fits would have split the texts already.
    start = time.process_time()
    return run(), time.process_time() - start


def against_the_peer(rows, gold):
    from crowdkit.aggregation import ROVER

    theirs = rows.rename(columns={"item": "task", "annotator": "worker", "label": "text"})
    texts, slow = timed(lambda: ROVER(words, " ".join).fit_predict(theirs))
    fast = timed(lambda: annotrust.aggregate(rows, answer="text").items)[1]
    seconds = {"crowd-kit's ROVER": slow, "`auto`": fast, "Ratio": slow / fast}
    return error_of(texts, gold), seconds


def honesty(result, gold):
    items, quoted, answers = (
        result.items.loc[gold.index],
        result.summary["error"],
        result.annotations,
    )
    error = pd.Series(errors(items["label"], gold), gold.index)
    answers = answers[answers["item"].isin(gold.index)]
    right = pd.Series(
        1 - errors(answers["label"], gold[answers["item"]]).clip(max=1), answers.index
    )
    by_whom = right.groupby(answers["annotator"])
    true = by_whom.mean()[by_whom.size() >= MIN_ANSWERS]
    own = result.annotators.loc[true.index]
    return {
        "Texts: mean confidence": 100 * items["confidence"].mean(),
        "Texts: flawless": 100 * np.mean(error == 0),
        "Texts: calibration error": calibration_error(items["confidence"], error == 0),
        "Texts: rank correlation of `expected_error` with the true one": _ranks(
            items["expected_error"], error
        ),
        "Quoted error": "{:.1f} ({:.1f} to {:.0f})".format(
            *(100 * quoted[k] for k in ("estimate", "low", "high"))
        ),
        "True error": 100 * error.mean(),
        "Answers: rank correlation of `reliability` with the true one": _ranks(
            answers["reliability"], right
        ),
        "Annotators: rank correlation of `accuracy` with the true one": _ranks(
            own["accuracy"], true
        ),
        "Annotators: mean excess over the true accuracy": 100 * (own["accuracy"] - true).mean(),
        "Annotators: the interval holds it": 100
        * true.between(own["accuracy_low"], own["accuracy_high"]).mean(),
    }


def _ranks(one, other):
    return f"{one.corr(other, method='spearman'):.2f}"


def with_sample(data, gold, draws):
    """By annotrust's own way of splitting words, which its interval is about."""
    covered = 0
    for seed in range(draws):
        result = annotrust.aggregate(data, gold=gold.sample(SAMPLED_ITEMS, random_state=seed))
        quoted, known = result.summary["error"], annotrust.read(data, gold=gold)
        measure = result.measure.against(known)
        true = measure.predictions[known.is_known, 1].mean()
        covered += quoted["low"] <= true <= quoted["high"]
    return {
        f"With {SAMPLED_ITEMS} gold items: the range holds the true error": f"{covered} of {draws}"
    }


def speed(n_words):
    crowd = annotrust.simulate.texts(n_items=2000, per_item=5, n_words=n_words)
    return cost_of({"a.csv": crowd.annotations}, "a.csv --answer text")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/text")
    parser.add_argument("--draws", type=int, default=10, help="of gold items, per set")
    parser.add_argument("--publish", action="store_true", help="write into docs/evidence")
    options = parser.parse_args()
    speeds = {f"{n} words per answer": speed(n) for n in (20, 200)}
    scores, claims, seconds = {}, {}, {}
    for name in SETS:
        rows, gold = load(options.data / name)
        data = annotrust.read(rows, answer="text")
        results = {title: annotrust.aggregate(data, method=m) for title, m in METHODS.items()}
        scores[name] = {title: error_of(r.items["label"], gold) for title, r in results.items()}
        scores[name]["crowd-kit's ROVER"], seconds[name] = against_the_peer(rows, gold)
        claims[name] = honesty(results["`auto`"], gold) | with_sample(data, gold, options.draws)
    tables = {
        "error": pages.markdown(pd.DataFrame(scores), 2),
        "honesty": pages.markdown(pd.DataFrame(claims)),
        "peer": pages.markdown(pd.DataFrame(seconds)),
        "speed": pages.markdown(pd.DataFrame(speeds).T),
    }
    pages.show("text", tables, publish=options.publish)


if __name__ == "__main__":
    main()
