"""Final spans as CoNLL columns, spaCy's JSON Lines and Label Studio's predictions."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from annotrust.core.errors import SettingError
from annotrust.core.ids import as_text
from annotrust.core.spans import SpanFit, Spans
from annotrust.core.tokens import place_tokens
from annotrust.io.write.atomic import Writer, lines_writer
from annotrust.io.write.label_studio import prediction_files
from annotrust.kinds.spans.result import SpanResult


def conll(result: SpanResult) -> dict[str, Writer]:
    """A token and its BIO tag per line. Comments give each item's id, text and nested spans."""
    data, fit = result.data, result.fit
    _need_texts(data, "conll")
    final = fit.final.take(np.lexsort((-fit.final.end, fit.final.start, fit.final.item)))
    tokens = place_tokens(
        data.texts, np.tile(final.item, 2), np.concatenate([final.start, final.end])
    )
    tags, is_nested = ["O"] * len(tokens.start), np.zeros(len(final.item), bool)
    for k, (start, stop) in enumerate(zip(*tokens.covering(*final[:3]), strict=True)):
        name = data.class_names[final.label[k]]
        is_nested[k] = tags[start] != "O"
        if not is_nested[k]:
            tags[start:stop] = [f"B-{name}"] + [f"I-{name}"] * (stop - start - 1)
    nested = np.unique(final.item[is_nested]).tolist()
    notes = dict(zip(nested, data.write(final.take(is_nested), nested), strict=True))
    words = tokens.words()

    def lines() -> Iterator[str]:
        for item, (name, (a, b)) in enumerate(
            zip(as_text(data.items), pairwise(tokens.first), strict=True)
        ):
            yield f"# id = {_on_one_line(name)}"
            yield f"# text = {_on_one_line(data.texts[item])}"
            if item in notes:
                yield f"# nested = {_on_one_line(notes[item])}"
            yield from map("\t".join, zip(words[a:b], tags[a:b], strict=True))
            yield ""

    return {"spans.conll": lines_writer(lines)}


def spacy(result: SpanResult) -> dict[str, Writer]:
    """A line per item, with its `id`, `text` and `spans`."""
    data, fit = result.data, result.fit
    _need_texts(data, "spacy")

    def lines() -> Iterator[str]:
        for name, text, spans in zip(
            as_text(data.items), data.texts, _by_item(data, fit), strict=True
        ):
            yield json.dumps({"id": name, "text": text, "spans": spans}, ensure_ascii=False)

    return {"spacy.jsonl": lines_writer(lines)}


def label_studio(result: SpanResult, **names: str | None) -> dict[str, Writer]:
    """A result per span. A task's score is the confidence of its item."""
    data, fit = result.data, result.fit
    _need_texts(data, "label-studio")
    values = [
        [
            {
                "start": s["start"],
                "end": s["end"],
                "text": s["text"],
                "labels": [s["label"]],
                "score": s["confidence"],
            }
            for s in spans
        ]
        for spans in _by_item(data, fit)
    ]
    return prediction_files(
        data, result.model.method.name, "labels", values, fit.item_confidence(), **names
    )


def _by_item(data: Spans, fit: SpanFit) -> list[list[dict[str, Any]]]:
    names, by_item = as_text(data.classes), [[] for _ in data.items]  # type: ignore[var-annotated]
    spans = zip(
        fit.spans[fit.chosen].tolist(),
        data.words(fit.final),
        fit.probability[fit.chosen],
        strict=True,
    )
    for (item, start, end, label), words, confidence in spans:
        span = {"start": start, "end": end, "label": names[label], "text": words}
        by_item[item].append({**span, "confidence": round(float(confidence), 4)})
    return by_item


def _on_one_line(value: str) -> str:
    is_plain = value.isprintable() and value == value.strip() and not value.startswith('"')
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _need_texts(data: Spans, tool: str) -> None:
    if (data.texts[data.per_unit > 0] == "").any():
        raise SettingError(
            f"The {tool} export needs every item's text. Pass them as items (--items)."
        )


EXPORTS = {"conll": conll, "spacy": spacy, "label-studio": label_studio}
