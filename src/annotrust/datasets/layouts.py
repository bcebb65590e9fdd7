"""The originals, turned into `annotations`, `items` and `gold` tables."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

Tables = dict[str, pd.DataFrame]

# By how the answer starts, in the order of the gold file's codes.
_WEATHER_CLASSES = {
    "Neg": "negative",
    "Neu": "neutral",
    "Pos": "positive",
    "Twe": "not_weather",
    "I c": "cant_tell",
}


def labels(answers: Path, truth: Path) -> Tables:
    return {
        "annotations": _read(answers).rename(columns={"worker": "annotator"}),
        "gold": _read(truth).rename(columns={"truth": "label"}),
    }


def weather(report: Path, reference: Path) -> Tables:
    """The workers' towns and other details stay behind, and so do the handles in the tweets."""
    rows = _read(report).rename(columns={"tweet_id": "item", "worker_id": "annotator"})
    rows["label"] = rows["emotion"].str[:3].map(_WEATHER_CLASSES)
    items = rows.drop_duplicates("item")
    text = items["tweet_body"].map(html.unescape).str.replace(r"@\w+", "@user", regex=True)
    gold = _read(reference, names=["worker", "item", "given", "code"]).drop_duplicates("item")
    gold["label"] = gold["code"].astype(int).map(dict(enumerate(_WEATHER_CLASSES.values())))
    return {
        "annotations": rows[["item", "annotator", "label"]],
        "items": items[["item"]].assign(text=text),
        "gold": gold.loc[gold["item"].isin(items["item"]), ["item", "label"]],
    }


def questions(listing: Path) -> Tables:
    """Each line is `COARSE:fine` and the question. The coarse class is the label."""
    lines = [line.decode("latin-1") for line in listing.read_bytes().splitlines() if line.strip()]
    rows = pd.Series(lines).str.extract(r"(?P<label>[^:]+):\S+ (?P<text>.*)")
    rows["item"] = [f"q{number:04}" for number in range(1, len(rows) + 1)]
    return {"items": rows[["item", "text"]], "gold": rows[["item", "label"]]}


def _read(path: Path, **options: Any) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding_errors="replace", **options)


LAYOUTS: dict[str, Callable[..., Tables]] = {
    "labels": labels,
    "weather": weather,
    "questions": questions,
}
