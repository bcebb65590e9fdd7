"""A free text per item."""

from collections.abc import Mapping
from typing import Any

from annotrust.core.texts import TextFit
from annotrust.core.words import NO_WORDS
from annotrust.io.read.texts import TEXT_AREA
from annotrust.io.write.atomic import Writer
from annotrust.io.write.label_studio import prediction_files
from annotrust.kinds.text.codec import TextCodec
from annotrust.kinds.text.editor import TextEditor
from annotrust.kinds.text.page import page
from annotrust.kinds.text.result import TextResult
from annotrust.methods.text import METHODS
from annotrust.registry import Kind


def describe(summary: Mapping[str, Any]) -> dict[str, str]:
    if summary["details"].get("merged") is False:
        return {"Texts": "the answers are taken for paraphrases, so each item got somebody's own"}
    return {"Texts": f"{summary['method']} put {summary['n_merged']:,} together from several"}


def label_studio(result: TextResult, **names: str | None) -> dict[str, Writer]:
    values = ([] if text == NO_WORDS else [{"text": [text]}] for text in result.fit.text)
    method, scores = result.model.method.name, result.fit.confidence
    return prediction_files(result.data, method, TEXT_AREA, values, scores, **names)


KIND = Kind(
    codec=TextCodec(),
    methods=METHODS,
    fit=TextFit,
    result=TextResult,
    page=page,
    describe=describe,
    editor=TextEditor,
    exports={"label-studio": label_studio},
)
