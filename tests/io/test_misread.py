"""Files in the shapes of real ones that were misread or refused."""

import json
from contextlib import chdir

import pytest

import annotrust
from annotrust import InputError
from tests.io.layouts import offered, read_with
from tests.support import SHARED, shared

NAMES = [folder.name for folder in sorted(SHARED.glob("misread/*/"))] or ["absent"]


def faults(data, expected):
    result = annotrust.aggregate(data)
    texts = sorted(set(result.spans["text"].dropna())) if data.answer == "spans" else []
    found = {
        "items": data.n_items,
        "annotators": data.n_annotators,
        "annotations": len(data),
        "classes": [str(name) for name in data.classes],
        "span_texts": texts,
    }
    wrong = {key: value for key, value in found.items() if expected.get(key, value) != value}
    said = " ".join(result.summary["warnings"]).lower()
    wrong |= {word: "unsaid" for word in expected.get("mentions", []) if word not in said}
    never = [*expected.get("never_classes", []), *expected.get("never_texts", [])]
    wrong |= {name: "found" for name in never if name in (*found["classes"], *texts)}
    labels = expected.get("labels", {})
    return wrong | {i: "label" for i in labels if result.items["label"][i] != labels[i]}


@pytest.mark.parametrize("name", NAMES)
def test_a_file_is_read_rightly_at_once_or_by_its_first_offer(name):
    with chdir(folder := shared(f"misread/{name}")):
        expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
        file, flags = expected["file"], expected["args"]
        if "error_mentions" in expected:
            with pytest.raises(InputError) as refusal:
                read_with(file, flags)
            assert all(words in str(refusal.value) for words in expected["error_mentions"])
            return
        try:
            data = read_with(file, flags)
        except InputError as refusal:
            assert offered(refusal), refusal
            data = read_with(file, flags + offered(refusal)[0])
        assert not faults(data, expected)
