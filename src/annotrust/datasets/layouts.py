"""The originals, turned into `annotations`, `items` and `gold` tables."""

import html
import json
import tarfile
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd

from annotrust.core.selections import NONE

Tables = dict[str, pd.DataFrame]

# By how the answer starts, in the order of the gold file's codes.
_WEATHER_CLASSES = {
    "Neg": "negative",
    "Neu": "neutral",
    "Pos": "positive",
    "Twe": "not_weather",
    "I c": "cant_tell",
}
_ENTAILMENT_CLASSES = {"1": "entailment", "0": "not_entailment"}


class Original(NamedTuple):
    """A downloaded file. The cache names it by its checksum; `name` is from its address."""

    name: str
    path: Path


def labels(answers: Original, truth: Original) -> Tables:
    return {
        "annotations": _read(answers.path).rename(columns={"worker": "annotator"}),
        "gold": _read(truth.path).rename(columns={"truth": "label"}),
    }


def weather(report: Original, reference: Original) -> Tables:
    """The workers' towns and other details stay behind, and so do the handles in the tweets."""
    rows = _read(report.path).rename(columns={"tweet_id": "item", "worker_id": "annotator"})
    rows["label"] = rows["emotion"].str[:3].map(_WEATHER_CLASSES)
    items = rows.drop_duplicates("item")
    text = items["tweet_body"].map(html.unescape).str.replace(r"@\w+", "@user", regex=True)
    gold = _read(reference.path, names=["worker", "item", "given", "code"]).drop_duplicates("item")
    gold["label"] = gold["code"].astype(int).map(dict(enumerate(_WEATHER_CLASSES.values())))
    return {
        "annotations": rows[["item", "annotator", "label"]],
        "items": items[["item"]].assign(text=text),
        "gold": gold.loc[gold["item"].isin(items["item"]), ["item", "label"]],
    }


def questions(listing: Original) -> Tables:
    """Each line is `COARSE:fine` and the question. The coarse class is the label."""
    rows = pd.Series(_lines(listing)).str.extract(r"(?P<label>[^:]+):\S+ (?P<text>.*)")
    rows["item"] = [f"q{number:04}" for number in range(1, len(rows) + 1)]
    return {"items": rows[["item", "text"]], "gold": rows[["item", "label"]]}


def sentences(*articles: Original) -> Tables:
    """Each file is one annotator's reading of an article, with a class and a sentence per line.

    Only the lines with a tab are kept, which gives the class counts of Li et al. (2019).
    """
    rows = []
    for file in articles:
        article, _, annotator = file.name.rpartition("_")
        lines = [line for line in _lines(file) if not line.startswith("###")]
        for position, line in enumerate(lines):
            if "\t" in line:
                label, *words = line.split()
                rows.append((f"{article}-s{position:03}-a{annotator}", label, " ".join(words)))
    table = pd.DataFrame(rows, columns=["item", "label", "text"])
    return {"items": table[["item", "text"]], "gold": table[["item", "label"]]}


def entailment(release: Original) -> Tables:
    """Labels from the archive within the archive, and texts from the challenge's own XML.

    The workers' Mechanical Turk ids are replaced by numbers, in order of appearance.
    """
    with ZipFile(release.path) as outer:
        pairs = outer.read(_member(outer.namelist(), "annotated_test.xml"))
        collected = outer.read(_member(outer.namelist(), "all_collected_data.tgz"))
    with tarfile.open(fileobj=BytesIO(collected)) as inner:
        rows = _read(inner.extractfile(_member(inner.getnames(), "rte.standardized.tsv")), sep="\t")
    texts = [
        (pair.get("id"), *(" ".join(pair.findtext(tag, "").split()) for tag in ("t", "h")))
        for pair in ElementTree.fromstring(pairs)
    ]
    items = pd.DataFrame(texts, columns=["item", "text", "text_pair"])
    annotations = {
        "item": rows["orig_id"],
        "annotator": [f"w{code + 1:04}" for code in rows["!amt_worker_ids"].factorize()[0]],
        "label": rows["response"].map(_ENTAILMENT_CLASSES),
    }
    gold = rows.drop_duplicates("orig_id").set_index("orig_id")["gold"].map(_ENTAILMENT_CLASSES)
    return {
        "annotations": pd.DataFrame(annotations),
        "items": items,
        "gold": items[["item"]].assign(label=items["item"].map(gold)),
    }


def headlines(*emotions: Original) -> Tables:
    """A file per emotion. An item is a headline on one scale, and numbers replace workers' ids."""
    files = {file.name.partition(".")[0]: _read(file.path, sep="\t") for file in emotions}
    rows = pd.concat(own.assign(item=f"{name}-" + own["orig_id"]) for name, own in files.items())
    rows["annotator"] = [f"w{code + 1:03}" for code in rows["!amt_worker_ids"].factorize()[0]]
    return {
        "annotations": rows[["item", "annotator"]].assign(label=rows["response"].array),
        "gold": rows.drop_duplicates("item")[["item", "gold"]].rename(columns={"gold": "label"}),
    }


def film_ratings(matrix: Original, truth: Original) -> Tables:
    """A row per review and a column per worker. Ratings are multiplied by 10, to run up to that."""
    given, true = (pd.read_csv(file.path, sep=r"\s+", header=None) for file in (matrix, truth))
    given.index = true.index = pd.Index([f"i{k + 1:03}" for k in given.index], name="item")
    given.columns = pd.Index([f"w{k + 1:03}" for k in given.columns], name="annotator")
    ratings = given.stack().loc[lambda values: values != 999_999_999]
    return {
        "annotations": (10 * ratings).round(6).reset_index(name="label"),
        "gold": (10 * true[0]).round(6).reset_index(name="label"),
    }


def judged_summaries(models: Original, experts: Original) -> Tables:
    """Both files map annotators to items to ratings. The gold is the experts' mean."""
    given, true = (
        pd.DataFrame(json.loads(file.path.read_bytes())).rename_axis(
            index="item", columns="annotator"
        )
        for file in (models, experts)
    )
    return {
        "annotations": given.stack().dropna().reset_index(name="label"),
        "gold": true.mean(axis=1).round(3).reset_index(name="label"),
    }


def tracings(*files: Original) -> Tables:
    """A file of ticks per annotator, and last the gold. Each has a row per electrocardiogram."""
    *given, gold = (
        _ticked(_read(file.path).filter(regex=r"^(?!Unnamed)")).rename(lambda k: f"e{k + 1:03}")
        for file in files
    )
    answers = pd.concat(
        {f"w{k + 1:03}": own for k, own in enumerate(given)}, names=["annotator", "item"]
    )
    return {
        "annotations": answers.swaplevel().reset_index(name="label"),
        "gold": gold.rename_axis("item").reset_index(name="label"),
    }


def street_sounds(file: Original) -> Tables:
    """Volunteers have ids above 0, and gold has 0. The coarse classes come from the fine ones."""
    rows = _read(file.path)
    coarse = rows.filter(regex=r"^\d+_.*_presence$").columns.str.split("_")
    fine = {name: rows.filter(regex=rf"^{number}-.*_presence$") for number, name, _ in coarse}
    ticks = pd.DataFrame({name: (own.astype(float) > 0).any(axis=1) for name, own in fine.items()})
    who, item = rows["annotator_id"].astype(int), rows["audio_filename"].str.removesuffix(".wav")
    table = pd.DataFrame({"item": item, "annotator": who, "label": _ticked(ticks)})
    return {"annotations": table[who > 0], "gold": table[who == 0].drop(columns="annotator")}


def _ticked(boxes: pd.DataFrame) -> pd.Series:
    ticks = boxes.astype(float).to_numpy() > 0
    return pd.Series(["|".join(boxes.columns[row]) or NONE for row in ticks], boxes.index)


def compared_passages(comparisons: Original, grades: Original) -> Tables:
    gold = _read(grades.path, sep=r"\s+", names=["item", "label"])
    return {"annotations": _winners_and_losers(comparisons), "gold": gold}


def compared_countries(comparisons: Original, ranks: Original) -> Tables:
    """The original ranks the most populous country first, and gold gives it the highest score."""
    rank = pd.Series(_lines(ranks)).astype(float).astype(int)
    gold = pd.DataFrame({"item": rank.index + 1, "label": len(rank) + 1 - rank})
    return {"annotations": _winners_and_losers(comparisons), "gold": gold}


def _winners_and_losers(file: Original) -> pd.DataFrame:
    table = _read(file.path, sep=r"\s+", names=["annotator", "winner", "loser"])
    return table.astype(float).astype(int)  # Some ids are written 11.0.


def _member(paths: list[str], name: str) -> str:
    """The entry of an archive that has this name, in whichever folder."""
    return next(path for path in paths if Path(path).name == name)


def _lines(file: Original) -> list[str]:
    return [line.decode("latin-1") for line in file.path.read_bytes().splitlines() if line.strip()]


def _read(file: Any, **options: Any) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, keep_default_na=False, encoding_errors="replace", **options)


LAYOUTS: dict[str, Callable[..., Tables]] = {
    "labels": labels,
    "weather": weather,
    "questions": questions,
    "sentences": sentences,
    "entailment": entailment,
    "compared_passages": compared_passages,
    "compared_countries": compared_countries,
    "headlines": headlines,
    "tracings": tracings,
    "street_sounds": street_sounds,
    "film_ratings": film_ratings,
    "judged_summaries": judged_summaries,
}
